"""Share the terms out: those that act on the unknowns directly make `g`, and the rest `f`."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from lassodual import functions as F
from lassodual.arithmetic.structures import Partition
from lassodual.data.inputs import Indices
from lassodual.errors import InputError
from lassodual.verbs.dualize.affine import ROUNDING, Affine, stack, total
from lassodual.verbs.dualize.reader import Reader
from lassodual.verbs.dualize.terms import (
    Abs,
    Bounds,
    Groups,
    Normed,
    Squares,
    Term,
    Whole,
    stacked,
    uniform,
)


class Intercept(NamedTuple):
    """The column that `b` stands for in each task, and the `b` that one unit of it gives."""

    columns: Indices
    unit: float


@dataclass(frozen=True, eq=False)
class Parts:
    """`f(Ax + b) + g(x)`, where `x` holds the `columns`: with `tasks`, a matrix's, by column."""

    f: F.Function
    A: Any
    g: F.Function
    columns: Indices
    intercept: Intercept | None = None
    tasks: int | None = None


def is_direct(term: Term) -> bool:
    return term.form.picks is not None and bool(term.form.picks[1].all())


def columns_of(term: Term) -> Indices:
    return term.form.picks[0]  # type: ignore[index]


def _separable(functions: list[F.Function], blocks: list[Indices]) -> F.Function:
    order = np.concatenate(blocks)
    if len(functions) == 1 and (np.diff(order) == 1).all():
        return functions[0]
    return F.Separable(functions, Partition(order, np.array([len(block) for block in blocks])))


class Assembly:
    """Terms on single unknowns are added up in `l1`, `l2`, `lower`, `upper` and `slope`."""

    def __init__(self, reader: Reader, terms: list[Term], columns: Indices) -> None:
        self.reader, self.columns, width = reader, columns, reader.width
        self.l1, self.l2, self.slope = np.zeros((3, width))
        self.lower, self.upper = np.full(width, -np.inf), np.full(width, np.inf)
        self.factor, self.constant = None, 0.0
        if linear := [term.form for term in terms if type(term) is Term]:
            form = total(linear)
            self.constant = float(form.offset[0])
            np.add.at(self.slope, *form.entries[1:])
        kinds = defaultdict(list)
        for term in terms:
            if type(term) is not Term:
                adds_up = self._adds_up(term)
                kinds[term.kind, adds_up or is_direct(term), adds_up].append(term)
        self.others: list[Any] = []
        for (_, _, adds_up), alike in kinds.items():
            term = stacked(self._with_one_factor(alike)).arranged()
            if adds_up:
                self._add_up(term)
            else:
                self.others.append(term)
        if (crossed := np.flatnonzero(self.lower > self.upper)).size:
            self._uncross(crossed)
        self.positive = (self.lower == 0) & (self.upper == np.inf)
        if self.slope[self.positive].any():
            # Where x ≥ 0, a linear term is an ℓ1 penalty.
            self.l1 *= self.frozen(self.factor)
            if (self.l1 + self.slope)[self.positive].min() >= 0:
                self.l1[self.positive] += self.slope[self.positive]
                self.slope[self.positive] = 0.0
            self.factor = None

    def _uncross(self, cols: Indices) -> None:
        """Bounds that cross only by the rounding of their quotients meet. Others are refused."""
        lower, upper = self.lower[cols], self.upper[cols]
        if (apart := cols[lower - upper > ROUNDING * np.abs(lower)]).size:
            raise InputError(
                f"The problem is infeasible: {self.reader.names_in(apart[:1])} must be at least "
                f"{self.lower[apart[0]] + 0:.15g} and at most {self.upper[apart[0]] + 0:.15g}."
            )
        self.lower[cols] = upper

    @staticmethod
    def _adds_up(term: Term) -> bool:
        if not isinstance(term, Abs | Squares | Bounds) or term.form.offset.any():
            return False
        return is_direct(term) if isinstance(term, Bounds) else term.form.picks is not None

    def frozen(self, factor: Any) -> float:
        return 1.0 if factor is None else float(self.reader.value(factor).item())

    def _with_one_factor(self, terms: list[Any]) -> list[Any]:
        if len({id(getattr(term, "factor", None)) for term in terms}) == 1:
            return terms
        return [replace(t, weights=t.weights * self.frozen(t.factor), factor=None) for t in terms]

    def _add_up(self, term: Any) -> None:
        rows, cols, scales = term.form.entries
        rows, cols, scales = rows[scales != 0], cols[scales != 0], scales[scales != 0]
        if isinstance(term, Abs):
            self.factor = term.factor
            np.add.at(self.l1, cols, term.weights[rows] * np.abs(scales))
        elif isinstance(term, Squares):
            np.add.at(self.l2, cols, term.weights[rows] * scales**2)
        else:
            lower, upper = np.sort([term.lower[rows] / scales, term.upper[rows] / scales], axis=0)
            np.maximum.at(self.lower, cols, lower)
            np.minimum.at(self.upper, cols, upper)

    @property
    def bounded(self) -> Any:
        return np.isfinite(self.lower) | np.isfinite(self.upper)

    def penalty(self, cols: Indices) -> Abs:
        """The ℓ1 penalty on these columns, with the signs and the ridge that cover them all."""
        signs, l2 = self.positive[cols].all(), self.l2[cols]
        ridge = float(l2[0]) if uniform(l2) else 0.0
        return Abs(Affine.of_columns(cols), self.l1[cols], bool(signs), ridge, factor=self.factor)

    def beside(self, penalty: Abs | None) -> list[Term]:
        """The bounds and the ridge that the penalty does not take in."""
        bounded, squared = self.bounded, self.l2 > 0
        if penalty is not None:
            bounded[columns_of(penalty)] &= not penalty.positive
            squared[columns_of(penalty)] &= not penalty.l2
        terms: list[Term] = []
        if (cols := np.flatnonzero(bounded)).size:
            terms.append(Bounds(Affine.of_columns(cols), self.lower[cols], self.upper[cols]))
        if (cols := np.flatnonzero(squared)).size:
            terms.append(Squares(Affine.of_columns(cols), self.l2[cols]))
        return terms

    def general(self) -> Parts:
        penalty = self.penalty(np.flatnonzero(self.l1)) if self.l1.any() else None
        terms = [*self.others, *self.beside(penalty)]
        # Norms come first, since in g they give the dual its familiar constraint.
        terms.sort(key=lambda term: not isinstance(term, Normed | Whole))
        taken, in_f, in_g = np.zeros(self.reader.width, dtype=bool), [], []
        for term in [penalty, *terms] if penalty else terms:
            if is_direct(term) and not taken[columns_of(term)].any():
                taken[columns_of(term)] = True
                in_g.append(term)
            else:
                in_f.append(term)
        if not in_f:
            in_f = [in_g.pop() if in_g else Whole(Affine(np.zeros(1)), F.Zero())]
        if in_g == [penalty] and penalty and not (penalty.positive or penalty.l2):
            in_g = [
                replace(
                    penalty, form=Affine.of_columns(self.columns), weights=self.l1[self.columns]
                )
            ]
        ends = np.cumsum([len(term.form) for term in in_f])
        rows = np.split(np.arange(ends[-1]), ends[:-1])
        f = _separable([term.function(self.reader.hold) for term in in_f], rows)
        A = stack([term.form for term in in_f]).matrix(self.columns, self.reader.sparse)
        return Parts(f, A, self._g(in_g), self.columns)

    def _g(self, terms: list[Any]) -> F.Function:
        functions, blocks = [], []
        free = np.ones(len(self.columns), dtype=bool)
        for term in terms:
            if type(term) is Groups:
                order = np.argsort(columns_of(term))
                term = replace(term, form=term.form.take(order), order=np.argsort(order))
            (cols, scales), function = term.form.picks, term.function(self.reader.hold)
            functions.append(function if (scales == 1).all() else F.Stretch(function, scales))
            blocks.append(np.searchsorted(self.columns, cols))
            free[blocks[-1]] = False
        if free.any():
            functions.append(F.Zero())
            blocks.append(np.flatnonzero(free))
        g = _separable(functions, blocks)
        g = F.Tilt(g, self.slope[self.columns]) if self.slope.any() else g
        return F.AddConstant(g, self.constant) if self.constant else g
