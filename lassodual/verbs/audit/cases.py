"""The instances that the audit and `ld.testing` share, in a solver's own convention."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from lassodual import catalog, conventions, files, instances
from lassodual.data.inputs import Array, require_whole
from lassodual.errors import InputError
from lassodual.model import Model

PROTOCOL = 1
SMALL, HIDDEN = "small-cases", "hidden-column"
RANDOM = (*instances.FAMILIES, HIDDEN)
KEYWORDS = ("weights", "positive", "intercept", "sample_weight", "l2", "l1_ratio")
# Instances of each family, by default.
COUNT = 20
# Every other instance has at most this many rows and columns, so that faults are met small.
SMALL_SIDE = 6


@dataclass(frozen=True, eq=False, repr=False)
class Case:
    """The call `solver(A, y, alpha, **keywords)`. `name` tells it from others in its family."""

    A: Any
    y: Array
    alpha: float
    keywords: dict[str, Any] = field(default_factory=dict)
    loss: str = "squared"
    convention: str = "textbook"
    family: str = ""
    name: str = ""
    sparse: bool = False

    def model(self) -> Model:
        """What the solver is to minimise."""
        data = self.A, self.y, self.alpha
        if "l2" in self.keywords:
            return catalog.lasso(*data, **self.keywords)
        return conventions.model(self.convention, *data, loss=self.loss, **self.keywords)

    def request(self) -> dict[str, Any]:
        """The case in the protocol's terms."""
        return {
            "version": PROTOCOL,
            "loss": self.loss,
            "A": self.A.tolist(),
            "y": self.y.tolist(),
            "alpha": self.alpha,
            "keywords": {key: np.asarray(value).tolist() for key, value in self.keywords.items()},
            "sparse": self.sparse,
        }

    def largest_alpha(self) -> float:
        """The solver's `alpha` from which `x = 0` is optimal without keywords, or else 1."""
        row = conventions.get(self.convention, self.loss)
        reach = np.abs(np.einsum("ij,i->j", self.A, self.y))
        if row.standardises:
            reach /= np.where(np.ptp(self.A, axis=0) > 0, self.A.std(axis=0), np.inf)
        if self.loss == "sqrt" and reach.any():
            reach /= np.linalg.norm(self.y)
        return float(reach.max()) / row.factor(len(self.y)) or 1.0

    def __repr__(self) -> str:
        rows, cols = self.A.shape
        return f"<{f'{self.family} {self.name} '.lstrip()}{rows} × {cols}, alpha {self.alpha:.6g}>"


def _keyword(name: str, case: Case, rng: Generator) -> Any:
    rows, cols = case.A.shape
    if name in ("positive", "intercept"):
        return True
    if name == "l1_ratio":
        return float(rng.choice([0.25, 0.5, 0.875]))
    if name == "l2":
        return float(np.square(case.A).sum() / cols * rng.choice([1 / 64, 1 / 4, 2])) or 1.0
    weights = rng.choice([0.5, 1.0, 2.0, 3.0], cols if name == "weights" else rows)
    # celer's weights must be positive.
    if len(weights) > 1 and rng.random() < 0.5 and case.convention != "celer":
        weights[rng.integers(len(weights))] = 0.0
    return weights


def _hidden(case: Case, rng: Generator) -> Case:
    """A long column that is orthogonal to y enters early, though unsafe screening drops it."""
    A, y = case.A.copy(), case.y
    j = rng.integers(A.shape[1])
    A[:, j] = 256 * (A[:, j] - y * (A[:, j] * y).sum() / np.square(y).sum())
    case = replace(case, A=A)
    return replace(case, alpha=float(rng.uniform(0.5, 0.9) * case.largest_alpha()))


def no_family(name: str) -> InputError:
    return InputError(f"There is no family {name!r}. Choose from {', '.join(RANDOM)}, {SMALL}.")


def _small_shape(family: str, rng: Generator) -> tuple[int, int]:
    """A small shape that is wide, tall or square as one of the family's own is."""
    rows, cols = rng.choice(instances.FAMILIES[family].shapes)
    short, long = sorted(rng.choice(range(2, SMALL_SIDE + 1), 2, replace=False).tolist())
    return (short if rows < cols else long), (short if cols < rows else long)


@dataclass(frozen=True)
class Cases:
    """An endless sequence: one of each family, the small cases, and then round after round."""

    loss: str = "squared"
    convention: str = "textbook"
    keywords: tuple[str, ...] = ()
    family: str = "all"
    seed: int = 0
    sparse: bool = False

    def __post_init__(self) -> None:
        row = conventions.get(self.convention, self.loss)
        self.families()
        allowed = set(KEYWORDS[:3] if self.loss == "sqrt" else KEYWORDS)
        allowed -= {"l2"} if row.power or "l1_ratio" in self.keywords else set()
        allowed -= set() if row.weights else {"weights"}
        if unknown := [name for name in self.keywords if name not in allowed]:
            raise InputError(
                f"There is no keyword {unknown[0]!r} for the {self.loss} loss in the convention "
                f"{self.convention}. Choose from {', '.join(sorted(allowed))}."
            )
        require_whole("seed", self.seed, 0)

    def families(self) -> list[str]:
        """The families that are drawn at random."""
        if self.family not in ("all", *RANDOM, SMALL):
            raise no_family(self.family)
        return [family for family in RANDOM if self.family in ("all", family)]

    def small(self) -> list[Case]:
        return _small(self) if self.family in ("all", SMALL) else []

    def total(self, count: int) -> int:
        """How many cases make `count` of each family."""
        require_whole("count", count, 1)
        return int(count) * len(self.families()) + len(self.small())

    def translated(self, case: Case) -> Case:
        """A textbook case as this solver is given it."""
        row = conventions.get(self.convention, self.loss)
        theirs = replace(case, convention=self.convention, sparse=self.sparse)
        if row.standardises:
            return replace(theirs, alpha=case.alpha / case.largest_alpha() * theirs.largest_alpha())
        return replace(theirs, alpha=case.alpha / row.factor(len(case.y)))

    def drawn(self, family: str, turn: int) -> Case:
        """Turns alternate in size, and go through no keyword, each alone and all together."""
        rng = np.random.default_rng([self.seed, turn, *family.encode()])
        small = (turn + RANDOM.index(family)) % 2
        source = "gaussian" if family == HIDDEN else family
        rows, cols = _small_shape(source, rng) if small else (None, None)
        drawn = instances.draw(source, int(rng.integers(2**62)), self.loss, rows, cols)
        A = drawn.A if isinstance(drawn.A, np.ndarray) else drawn.A.toarray()
        if not drawn.alpha and len(A) <= A.shape[1] + 1:
            # With α = 0 a perfect fit has the value 0, and rounding alone would decide. A row
            # that is repeated with another response rules it out, and leaves AᵀA singular.
            A[-1] = A[0]
        case = Case(A, drawn.y, float(drawn.alpha), {}, self.loss, "textbook", family, str(turn))
        case = self.translated(_hidden(case, rng) if family == HIDDEN else case)
        choices = [(), *((name,) for name in self.keywords), self.keywords]
        # Families start at different choices, so that a short audit meets every keyword too.
        chosen = choices[(turn // 2 + RANDOM.index(family)) % len(choices)]
        return replace(case, keywords={name: _keyword(name, case, rng) for name in chosen})

    def warm_up(self) -> Case:
        """An easy case that still makes the solver work, with every keyword."""
        case, rng = self.drawn("tall", 2), np.random.default_rng(self.seed)
        return replace(case, keywords={name: _keyword(name, case, rng) for name in self.keywords})

    def __getitem__(self, index: int) -> Case:
        families, small = self.families(), self.small()
        if len(families) <= index < len(families) + len(small):
            return small[index - len(families)]
        turn, place = divmod(index if index < len(families) else index - len(small), len(families))
        return self.drawn(families[place], turn)


@functools.cache
def _small(cases: Cases) -> list[Case]:
    """The worked problems of this loss that need no keyword which the solver lacks."""
    found = []
    for problem in files.problems():
        lasso = problem.model.require_lasso("An audit")
        vectors = {"weights": lasso.weights, "sample_weight": lasso.sample_weight}
        keywords = {key: data.value for key, data in vectors.items() if data is not None}
        options = {"l2": lasso.l2.value, "positive": lasso.positive, "intercept": lasso.intercept}
        keywords |= {key: value for key, value in options.items() if value}
        if lasso.sqrt == (cases.loss == "sqrt") and keywords.keys() <= set(cases.keywords):
            data = lasso.design.dense(), lasso.y.value, lasso.alpha.value / lasso.gain.value
            case = Case(*data, keywords, cases.loss, "textbook", SMALL, problem.name)
            found.append(cases.translated(case))
    return found


def as_names(names: str | Iterable[str]) -> tuple[str, ...]:
    """One name or several, each once."""
    return (names,) if isinstance(names, str) else tuple(dict.fromkeys(names))
