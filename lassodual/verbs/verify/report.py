"""What `verify` returns."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from lassodual.data.inputs import Array
from lassodual.model import Model
from lassodual.results import Result, Verdict, show
from lassodual.verbs.solve.solution import Solution, unsolved


@dataclass(frozen=True)
class Residual:
    """One identity: how far from true it is, and how far the gap and rounding allow."""

    name: str
    residual: float
    tolerance: float

    @property
    def holds(self) -> bool:
        return self.residual <= self.tolerance

    def __str__(self) -> str:
        return f"{self.residual:.2e} {'≤' if self.holds else '>'} {self.tolerance:.2e}"


@dataclass(frozen=True)
class Witness:
    """Why a model is refuted, with the points at which anyone can see it."""

    reason: str
    points: dict[str, Array]

    def __str__(self) -> str:
        return self.reason


@dataclass(frozen=True, repr=False, eq=False)
class Verification(Result):
    """`lower ≤ optimum ≤ upper` is proved. `x` and `p` are the points that prove it.

    They are Clarabel's own unless `refined`. `solver_values` has the optimal values that Clarabel
    reported, with that of (D′) converted to the value of (D).
    """

    verdict: Verdict
    primal_value: float
    dual_value: float
    lower: float
    upper: float
    map_residual: float
    x: Array
    intercept: Any
    p: Array
    refined: bool
    solver_values: dict[str, float]
    checks: tuple[Residual, ...]
    witness: Witness | None
    note: str

    @classmethod
    def of(
        cls,
        found: Solution,
        solver_values: dict[str, float],
        values: dict[str, float],
        checks: list[Residual],
        witness: Witness | None,
        note: str,
    ) -> Self:
        """`values` are those of the generated problems, and the first check is the map."""
        primal_value, dual_value = (values.get(name, math.nan) for name in ("primal", "dual"))
        if found.verdict == Verdict.VERIFIED:
            # Evaluated in floats, the objectives may round to just outside the bounds.
            primal_value, dual_value = found.value, min(max(found.lower, dual_value), found.upper)
        return cls(
            verdict=found.verdict,
            primal_value=primal_value,
            dual_value=dual_value,
            lower=found.lower,
            upper=found.upper,
            map_residual=checks[0].residual if checks else math.nan,
            x=found.x,
            intercept=found.intercept,
            p=found.p,
            refined=found.method != "clarabel",
            solver_values=solver_values,
            checks=tuple(checks),
            witness=witness,
            note=note,
        )

    @classmethod
    def without_solution(cls, model: Model, solver_values: dict[str, float], note: str) -> Self:
        found = unsolved(model)
        return cls.of(found, solver_values, {}, [], None, note)

    def rows(self) -> list[tuple[str, str]]:
        names = ("verdict", "primal_value", "dual_value", "lower", "upper", "x", "p")
        rows = [(name, show(getattr(self, name))) for name in names]
        if np.any(self.intercept):
            rows.insert(-1, ("intercept", show(self.intercept)))
        rows += [(check.name, str(check)) for check in self.checks]
        if self.witness:
            rows.append(("witness", str(self.witness)))
        return [*rows, ("note", self.note)]
