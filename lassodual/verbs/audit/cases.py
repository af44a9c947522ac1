"""The instances that the audit and `ld.testing` share, in a solver's own convention."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from lassodual import files, instances, penalties
from lassodual.data.inputs import require_whole
from lassodual.errors import InputError
from lassodual.verbs.audit.case import Case, Setup, as_keywords

SMALL, HIDDEN = "small-cases", "hidden-column"
RANDOM = (*instances.FAMILIES, HIDDEN)
KEYWORDS = ("weights", "positive", "intercept", "sample_weight", "l2", "l1_ratio")
# Instances of each family, by default.
COUNT = 20
# Every other instance has at most this many rows and columns, so that faults are met small.
SMALL_SIDE = 6


def _keyword(name: str, case: Case, rng: Generator) -> Any:
    rows, cols = case.A.shape
    if name in ("positive", "intercept"):
        return True
    if name == "l1_ratio":
        return float(rng.choice([0.25, 0.5, 0.875]))
    if name == "l2":
        return float(np.square(case.A).sum() / cols * rng.choice([1 / 64, 1 / 4, 2])) or 1.0
    count = case.fitted_penalty().count if name == "weights" else rows
    weights = rng.choice([0.5, 1.0, 2.0, 3.0], count)
    # celer's weights must be positive.
    if count > 1 and rng.random() < 0.5 and case.setup.convention != "celer":
        weights[rng.integers(count)] = 0.0
    return weights


def _with_keywords(case: Case, names: Iterable[str], rng: Generator) -> Case:
    """Where a weight of zero, or then an intercept, would leave no optimum, it is given up."""
    chosen = {name: _keyword(name, case, rng) for name in names}
    no_zeros = {key: v + (v == 0) if np.ndim(v) else v for key, v in chosen.items()}
    no_intercept = {key: value for key, value in no_zeros.items() if key != "intercept"}
    options = (chosen, no_zeros, no_intercept) if chosen else ()
    cases = (replace(case, keywords=case.keywords | each) for each in options)
    return next(filter(Case.has_optimum, cases), case)


def _hidden(case: Case, rng: Generator) -> Case:
    """A long block that is orthogonal to the first dual point enters early, unlike in screening."""
    A, p, labels = case.A.copy(), case.first_dual_point(), case.fitted_penalty().blocks.labels
    for j in np.flatnonzero(labels == labels[rng.integers(A.shape[1])]):
        a = A[:, j]
        along = p @ np.linalg.lstsq(p, a)[0] if p.ndim > 1 else p * (a * p).sum() / (p * p).sum()
        A[:, j] = 256 * (a - along)
    case = replace(case, A=A)
    return replace(case, alpha=float(rng.uniform(0.5, 0.9) * case.largest_alpha()))


def no_family(name: str) -> InputError:
    return InputError(f"There is no family {name!r}. Choose from {', '.join(RANDOM)}, {SMALL}.")


def _small_shape(family: str, rng: Generator) -> tuple[int, int]:
    """A small shape that is wide, tall or square as one of the family's own is."""
    rows, cols = rng.choice(instances.FAMILIES[family].shapes)
    short, long = sorted(rng.choice(range(2, SMALL_SIDE + 1), 2, replace=False).tolist())
    return (short if rows < cols else long), (short if cols < rows else long)


@dataclass(frozen=True, eq=False)
class Cases:
    """An endless sequence: one of each family, the small cases, and then round after round."""

    setup: Setup
    keywords: tuple[str, ...] = ()
    family: str = "all"
    seed: int = 0

    def __post_init__(self) -> None:
        setup, row = self.setup, self.setup.row
        weighs = row.weights and penalties.BY_NAME[setup.penalty_name].separable
        allowed = set(KEYWORDS) - (set() if weighs else {"weights"})
        allowed -= {"l2"} if row.power or "l1_ratio" in self.keywords else set()
        if unknown := [name for name in self.keywords if name not in {*allowed, *setup.drawn}]:
            raise InputError(
                f"There is no keyword {unknown[0]!r} for the {row.loss} loss and the "
                f"{setup.penalty_name} penalty in the convention {row.name}. "
                f"Choose from {', '.join(sorted(allowed))}."
            )
        vars(self).update(keywords=tuple(name for name in self.keywords if name in allowed))
        require_whole("seed", self.seed, 0)
        if not (self.families() or self.small):
            raise InputError(f"{SMALL} has no problem of this model. Choose another family.")
        self.warm_up().model()

    def settings(self) -> dict[str, Any]:
        """What the cases depend on. `None` matches a campaign's file that lacks the setting."""
        setup = self.setup
        return {
            "loss": setup.loss.name,
            "penalty": None if setup.penalty_name == "l1" else setup.penalty_name,
            "parameters": setup.parameters or None,
            "convention": setup.convention,
            "sparse": setup.sparse,
            "dtype": None if setup.dtype == "float64" else setup.dtype,
        } | {name: getattr(self, name) for name in ("keywords", "family", "seed")}

    def families(self) -> list[str]:
        """The families that are drawn at random."""
        if self.family not in ("all", *RANDOM, SMALL):
            raise no_family(self.family)
        return [family for family in RANDOM if self.family in ("all", family)]

    @cached_property
    def small(self) -> list[Case]:
        """The worked problems of this model that need no keyword which the solver lacks."""
        found, setup = [], self._textbook
        for problem in files.problems() if self.family in ("all", SMALL) else ():
            own = problem.model.require_regression("An audit")
            vectors = {"weights": own.penalty.weights, "sample_weight": own.sample_weight}
            keywords = {key: data.value for key, data in vectors.items() if data is not None}
            more = {
                "l2": own.l2.value,
                "positive": own.penalty.positive,
                "intercept": own.intercept,
            }
            keywords |= {key: value for key, value in more.items() if value}
            same = (own.loss.name, own.penalty.name) == (setup.loss.name, setup.penalty_name)
            if same and keywords.keys() <= set(self.keywords):
                data = own.design.dense(), own.y.value, own.alpha.value / own.gain.value
                found.append(self._translated(Case(setup, *data, keywords, SMALL, problem.name)))
        return found

    def total(self, count: int) -> int:
        """How many cases make `count` of each family."""
        require_whole("count", count, 1)
        return int(count) * len(self.families()) + len(self.small)

    @cached_property
    def _textbook(self) -> Setup:
        return replace(self.setup, convention="textbook")

    def _translated(self, case: Case) -> Case:
        """A textbook case as this solver is given it."""
        theirs = replace(case, setup=self.setup)
        if self.setup.row.standardises:
            return replace(theirs, alpha=case.alpha / case.largest_alpha() * theirs.largest_alpha())
        return replace(theirs, alpha=case.alpha / theirs.factor)

    def _bare(self, family: str, turn: int, rng: Generator) -> Case:
        setup, source = self._textbook, "gaussian" if family == HIDDEN else family
        small = (turn + RANDOM.index(family)) % 2
        rows, cols = _small_shape(source, rng) if small else (None, None)
        size = rows, None if setup.fixed["penalty"] else cols
        seed = int(rng.integers(2**62))
        drawn = instances.draw(source, seed, setup.loss, *size, penalty=setup.penalty)
        A = drawn.A if isinstance(drawn.A, np.ndarray) else drawn.A.toarray()
        keywords = as_keywords(drawn.penalty) if setup.drawn else {}
        case = Case(setup, A, drawn.y, float(drawn.alpha), keywords, family, str(turn))
        may_recede = setup.loss.receding(case.response.y.value) is not None
        if not (case.alpha or may_recede) and len(A) <= A.shape[1] + 1:
            # With α = 0 a perfect fit has the value 0, and rounding alone would decide. A row
            # that is repeated with another response rules it out, and leaves AᵀA singular.
            case.A[-1] = case.A[0]
        return self._translated(_hidden(case, rng) if family == HIDDEN else case)

    def drawn(self, family: str, turn: int) -> Case:
        """Turns alternate in size, and go through no keyword, each alone and all together."""
        rng = np.random.default_rng([self.seed, turn, *family.encode()])
        choices = [(), *((name,) for name in self.keywords), self.keywords]
        # Families start at different choices, so that a short audit meets every keyword too.
        chosen = choices[(turn // 2 + RANDOM.index(family)) % len(choices)]
        return _with_keywords(self._bare(family, turn, rng), chosen, rng)

    def warm_up(self) -> Case:
        """An easy case that still makes the solver work, with every keyword."""
        rng = np.random.default_rng([self.seed, 2, *b"tall"])
        return _with_keywords(self._bare("tall", 2, rng), self.keywords, rng)

    def __getitem__(self, index: int) -> Case:
        families, small = self.families(), self.small
        if len(families) <= index < len(families) + len(small):
            return small[index - len(families)]
        turn, place = divmod(index if index < len(families) else index - len(small), len(families))
        return self.drawn(families[place], turn)


def as_names(names: str | Iterable[str]) -> tuple[str, ...]:
    """One name or several, each once."""
    return (names,) if isinstance(names, str) else tuple(dict.fromkeys(names))
