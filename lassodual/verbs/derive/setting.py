"""A model in symbols, with the numbers on which its derivation is checked."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lassodual.arithmetic.primitives import Condition
from lassodual.arithmetic.symbolic.expression import Expression, Point, Symbol, evaluate, expression
from lassodual.arithmetic.symbolic.printing import prose, write
from lassodual.arithmetic.symbolic.symbols import Symbols, apply
from lassodual.arithmetic.symbolic.text import Text, fill, number
from lassodual.data.inputs import ONE, Array, Constant
from lassodual.functions.base import Function
from lassodual.model import Model
from lassodual.verbs.derive.checks import (
    CONIC_ACCURACY,
    CONIC_FLOOR,
    DISTANCES,
    LASSO_ACCURACY,
    Checker,
)
from lassodual.verbs.solve.solution import Solution


@dataclass(frozen=True)
class Side:
    """`f` with `z` and the slope `−p`, or `g` with `x` and the slope `Aᵀp`.

    `star` and `star_domain` are the conjugate at the slope. `trials` are points of the domain.
    """

    name: Text
    function: Function
    variable: Expression
    slope: Expression
    value: Expression
    domain: list[Condition]
    star: Expression
    star_domain: list[Condition]
    trials: list[Point]


def _is_identity(A: Any) -> bool:
    """Only the sparse identity, which stands for no matrix at all in `f(x) + g(x)`."""
    rows, cols = A.shape
    return getattr(A, "nnz", None) == rows == cols and bool((A.diagonal() == 1).all())


class Setting:
    """With `flipped`, the multiplier is `Λ = −p`."""

    def __init__(self, model: Model, solution: Solution, names: dict[str, Text], flipped: bool):
        self.model, self.solution, self.ops = model, solution, Symbols(names)
        ops, lasso, self.sign = self.ops, model.lasso, -1 if flipped else 1
        self.A = Symbol(ops.letter("A"), data=Constant(model.A))
        self.x, self.z, self.v = ops.variable("x"), ops.variable("z"), ops.variable("v")
        self.multiplier = ops.variable("Lambda" if flipped else "p")
        self.p = self.multiplier * self.sign
        self.b = ops.variable("b", vector=False) if model.intercept else Expression()
        self.optimum = expression(Symbol(fill("{P}*", P=ops.letter("P")), ()))
        self.letters = {letter: ops.letter(letter) for letter in "fgLC"}
        product, correlations = self.x, self.p
        if not _is_identity(model.A):
            transposed = Symbol(fill("{A}ᵀ", A=self.A.name), data=Constant(model.A.T))
            product, correlations = apply(self.A, self.x), apply(transposed, self.p)
        self.fit = product + self.b

        # A solver that found nothing leaves NaN, and the steps are still worth showing.
        x, p = np.nan_to_num(solution.x), np.nan_to_num(solution.p)
        self.point: Point = {
            self.x.atom: x,
            self.b.atom: solution.intercept,
            self.z.atom: model.A @ x + solution.intercept,
            self.multiplier.atom: self.sign * p,
            self.optimum.atom: solution.value,
        }
        self.checker = self._checker(x)
        self.rng = np.random.default_rng(0)
        f, g = model.f, model.g
        if lasso is not None:
            # However the model was spelled, its gain is a plain number.
            gain = ONE if lasso.gain is ONE else replace(lasso.gain, name=None)
            f, g = replace(lasso, gain=gain).functions()
        self.f, self.g = (
            self._side("f", f, self.z, -self.p),
            self._side("g", g, self.x, correlations),
        )
        self.sides = self.f, self.g
        self.loss, self.loss_domain = f.formula(ops, self.fit), f.domain(ops, self.fit)
        self.balance = [Condition(ops.sum(self.p), "==", Expression())] if model.intercept else []
        self.dual = -self.f.star - self.g.star
        self.feasible = self.g.star_domain + self.f.star_domain + self.balance

    def _checker(self, x: Array) -> Checker:
        lasso, value = self.model.lasso, abs(np.nan_to_num(self.solution.value))
        if lasso is None:
            return Checker(*CONIC_ACCURACY, value, dict.fromkeys(self.point, CONIC_FLOOR))
        # Rounding in the residual is in proportion to what was subtracted, and `p` inherits it.
        fit = np.abs(lasso.y.value).max() + lasso.design.norms @ np.abs(x)
        gain = 1.0 if lasso.row_weights is None else lasso.row_weights.max()
        floors = {self.z.atom: fit, self.multiplier.atom: 1.0 if lasso.sqrt else gain * fit}
        return Checker(*LASSO_ACCURACY, value, floors)

    def near(self, values: Any, distance: float) -> Any:
        size = np.abs(values).max() or 1.0
        return values + distance * size * self.rng.standard_normal(np.shape(values))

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
            h.formula(ops, variable),
            h.domain(ops, variable),
            star.formula(ops, slope),
            star.domain(ops, slope),
            [self.point | {variable.atom: trial} for trial in trials],
        )

    def _fields(self, side: Side | None, parts: dict[str, Any]) -> dict[str, Any]:
        value = self.solution.value
        fields = {"A": self.A, "x": self.x, "z": self.z, "v": self.v, "b": self.b}
        fields |= {"m": self.multiplier, "p": self.p, "fit": self.fit, "P": self.optimum}
        fields |= {"optimum": number(value) if np.isfinite(value) else fill("∞"), **self.letters}
        if side is not None:
            fields |= {"h": side.name, "t": side.variable, "slope": side.slope}
        return fields | parts

    def write(self, template: str, side: Side | None = None, /, **parts: Any) -> Text:
        """A formula, whose template may name this setting's symbols and those of `side`."""
        return write(template, **self._fields(side, parts))

    def say(self, template: str, side: Side | None = None, /, **parts: Any) -> Text:
        """A sentence, likewise."""
        return prose(template, **self._fields(side, parts))
