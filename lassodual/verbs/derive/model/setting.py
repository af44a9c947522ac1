"""A model in symbols, with the numbers on which its derivation is checked."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lassodual.arithmetic.primitives import Condition
from lassodual.arithmetic.symbolic.expression import (
    VECTOR,
    Expression,
    Point,
    Shape,
    Symbol,
    call,
    evaluate,
    expression,
    variables,
)
from lassodual.arithmetic.symbolic.legend import describe, notation, size
from lassodual.arithmetic.symbolic.printing import prose, write
from lassodual.arithmetic.symbolic.symbols import Symbols, apply
from lassodual.arithmetic.symbolic.text import Text, fill, join, number
from lassodual.data.inputs import ONE, Array, Constant
from lassodual.functions.base import Function
from lassodual.functions.elastic_net import ElasticNet
from lassodual.functions.l1 import L1
from lassodual.losses.base import for_each_entry, stacked
from lassodual.model import Model
from lassodual.verbs.derive.checks import (
    CONIC_ACCURACY,
    CONIC_FLOOR,
    DISTANCES,
    LASSO_ACCURACY,
    Checker,
)
from lassodual.verbs.derive.document import listing
from lassodual.verbs.solve.solution import Solution

SIGNS = "${{d}}$ is $1$ for the {} label, and $−1$ for the other."
MATRICES = "Inner products and numbered norms run over all entries, column by column."


@dataclass(frozen=True)
class Side:
    """`f` with `z` and the slope `−p`, or `g` with `x` and the slope `Aᵀp`.

    `star` and `star_domain` are the conjugate at the slope. `v` is any other slope, and `trials`
    are points of the domain.
    """

    name: Text
    function: Function
    variable: Expression
    slope: Expression
    v: Expression
    value: Expression
    domain: list[Condition]
    star: Expression
    star_domain: list[Condition]
    trials: list[Point]


def _is_identity(A: Any) -> bool:
    """Only the sparse identity, which stands for no matrix at all in `f(x) + g(x)`."""
    rows, cols = A.shape
    return getattr(A, "nnz", None) == rows == cols and bool((A.diagonal() == 1).all())


@dataclass(frozen=True)
class _Stacked:
    """A matrix that multiplies matrices which are stacked by column."""

    matrix: Any

    def __matmul__(self, v: Array) -> Array:
        return np.ravel(self.matrix @ v.reshape(self.matrix.shape[1], -1, order="F"), order="F")

    @property
    def shape(self) -> Shape:
        return tuple(self.matrix.shape)

    def toarray(self) -> Any:
        return self.matrix.toarray() if hasattr(self.matrix, "toarray") else self.matrix


def _functions(model: Model) -> tuple[Function, Function]:
    """A regression is written in one way, however it was spelled."""
    if (regression := model.regression) is None or regression.rounded:
        return model.f, model.g
    if regression.gain is not ONE:
        regression = replace(regression, gain=replace(regression.gain, name=None))
    if regression.l2.value and not (regression.alpha.value or regression.excluded.size):
        # Ridge regression has no norm to speak of.
        norm = L1(positive=regression.penalty.positive)
        return regression.loss_function(), ElasticNet(Constant(0.0, "alpha"), regression.l2, norm)
    return regression.functions()


def _shapes(model: Model) -> dict[str, Shape]:
    """The roles that are matrices."""
    if model.tasks is None:
        return {}
    rows = dict.fromkeys(
        ["z", "p", "Lambda", "y", "slope", "stretch", "sample_weight"], model.p_shape
    )
    return rows | dict.fromkeys(["x", "weights"], model.x_shape)


class Setting:
    """With `flipped`, the multiplier is `Λ = −p`. The values of matrices are stacked by column."""

    def __init__(self, model: Model, solution: Solution, names: dict[str, Text], flipped: bool):
        self.model, self.solution, self.ops = model, solution, Symbols(names, _shapes(model))
        ops, self.sign = self.ops, -1 if flipped else 1
        self.A = Symbol(ops.letter("A"), model.shape, Constant(_Stacked(model.A)))
        self.x, self.z, self._v = ops.variable("x"), ops.variable("z"), ops.letter("v")
        self.multiplier = ops.variable("Lambda" if flipped else "p")
        self.p = self.multiplier * self.sign
        self.b = ops.variable("b", model.x_shape[1:]) if model.intercept else Expression()
        self.optimum = expression(Symbol(fill("{P}*", P=ops.letter("P")), ()))
        self.letters = {letter: ops.letter(letter) for letter in "fgLC"}
        product, correlations = self.x, self.p
        if not _is_identity(model.A):
            transposed = Symbol(fill("{A}ᵀ", A=self.A.name), data=Constant(_Stacked(model.A.T)))
            product, correlations = apply(self.A, self.x), apply(transposed, self.p)
        self.fit, self.totals = product + self.b, ops.sum(self.p)
        if self.b.vector:
            self.fit = product + call("in_each_row", self.b, model.p_shape, shape=model.p_shape)
            self.totals = (
                call("column_sums", self.multiplier, model.p_shape, shape=VECTOR) * self.sign
            )

        # A solver that found nothing leaves NaN, and the steps are still worth showing.
        x, p = (np.ravel(np.nan_to_num(each), order="F") for each in (solution.x, solution.p))
        self.point: Point = {self.x.atom: x, self.multiplier.atom: self.sign * p}
        self.point |= {
            self.b.atom: np.nan_to_num(solution.intercept),
            self.optimum.atom: solution.value,
        }
        self.point[self.z.atom] = evaluate(self.fit, self.point)
        self.checker, self.rng = self._checker(x), np.random.default_rng(0)
        self._name_the_response()
        f, g = _functions(model)
        self.f, self.g = (
            self._side("f", f, self.z, -self.p),
            self._side("g", g, self.x, correlations),
        )
        self.sides = self.f, self.g
        self.loss, self.loss_domain = f.formula(ops, self.fit), f.domain(ops, self.fit)
        self.balance = [Condition(self.totals, "==", Expression())] if model.intercept else []
        self.dual = -self.f.star - self.g.star
        self.feasible = self.g.star_domain + self.f.star_domain + self.balance

    def _name_the_response(self) -> None:
        """A loss that is tilted by its response shows `y`, and not a new letter for `−y`."""
        if (regression := self.model.regression) is None:
            return
        ops, y, s, shape = self.ops, stacked(regression.y), regression.sample_weight, self.z.shape

        def weighted() -> Expression:
            rows = ops.constant(s or 1.0)
            spread = call("in_each_column", rows, shape, shape=shape) if s and shape[1:] else rows
            return -ops.multiply(spread, ops.constant(y))

        ops.alias(-y.value * (for_each_entry(s, regression.y) or ONE).value, weighted)

    def _checker(self, x: Array) -> Checker:
        regression, value = self.model.regression, abs(np.nan_to_num(self.solution.value))
        if regression is None:
            return Checker(*CONIC_ACCURACY, value, dict.fromkeys(self.point, CONIC_FLOOR))
        # Rounding in the fit is in proportion to what was added up, and `p` inherits it.
        y, sizes = regression.y.value, np.abs(x).reshape(self.model.x_shape, order="F")
        fit = np.abs(y).max() + np.max(regression.design.norms @ sizes)
        z = self.point[self.z.atom].reshape(y.shape, order="F")
        moved = min(np.abs(regression.dual_point(z + way * fit)).max() for way in (1, -1))
        floors = {self.z.atom: fit, self.multiplier.atom: float(np.nan_to_num(moved))}
        return Checker(*(LASSO_ACCURACY if self.model.lasso else CONIC_ACCURACY), value, floors)

    def legend(self) -> Text:
        entries = [*map(describe, [self.A, *self.ops.constants])]
        notes = notation([[side.value, side.star, side.star_domain] for side in self.sides])
        for each in self.ops.constants if self.model.labels else []:
            for which, sign in (("first", -1), ("second", 1)):
                if np.array_equal(getattr(each.data, "value", ()), sign * (2 * self.model.y - 1)):
                    notes.append(self.say(SIGNS.format(which), d=each))
        if self.model.tasks is not None:
            entries += [size(each, each.shape) for each in variables([self.x, self.multiplier])]
            notes.append(self.say(MATRICES))
        return join(" ", [listing("The data: ", entries), *notes])

    def near(self, values: Any, distance: float) -> Any:
        largest = np.abs(values).max() or 1.0
        return values + distance * largest * self.rng.standard_normal(np.shape(values))

    def _side(self, letter: str, h: Function, variable: Expression, slope: Expression) -> Side:
        ops, star, centre = self.ops, h.conjugate(), self.point[variable.atom]
        tried = [h.clip(self.near(centre, distance)) for distance in DISTANCES]
        tried += [h.clip(centre), star.subgradient(star.clip(evaluate(slope, self.point)))]
        trials = [t for t in tried if np.isfinite(t).all() and h(t) < np.inf]
        return Side(
            self.letters[letter],
            h,
            variable,
            slope,
            expression(Symbol(self._v, variable.shape)),
            h.formula(ops, variable),
            h.domain(ops, variable),
            star.formula(ops, slope),
            star.domain(ops, slope),
            [self.point | {variable.atom: trial} for trial in trials],
        )

    def _fields(self, side: Side | None, parts: dict[str, Any]) -> dict[str, Any]:
        value = self.solution.value
        fields = {"A": self.A, "x": self.x, "z": self.z, "b": self.b}
        fields |= {"m": self.multiplier, "p": self.p, "fit": self.fit, "P": self.optimum}
        fields |= {"optimum": number(value) if np.isfinite(value) else fill("∞"), **self.letters}
        if side is not None:
            fields |= {"h": side.name, "t": side.variable, "slope": side.slope, "v": side.v}
        return fields | parts

    def write(self, template: str, side: Side | None = None, /, **parts: Any) -> Text:
        """A formula, whose template may name this setting's symbols and those of `side`."""
        return write(template, **self._fields(side, parts))

    def say(self, template: str, side: Side | None = None, /, **parts: Any) -> Text:
        """A sentence, likewise."""
        return prose(template, **self._fields(side, parts))
