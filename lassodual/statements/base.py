"""What a statement is, and what running it gives."""

import math
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NoReturn

import cvxpy as cp
import numpy as np

from lassodual import catalog
from lassodual.arithmetic.convex import Convex, constraints
from lassodual.data.inputs import Array, constant, scalar, vector
from lassodual.errors import InputError
from lassodual.functions import Function, Norm
from lassodual.functions.base import require
from lassodual.results import Result, show
from lassodual.verbs.check_dual.optimum import RTOL, optimum


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """Two sides, each a number or a vector, and whether the relation holds between them."""

    left_name: str
    left: Any
    relation: str
    right_name: str
    right: Any
    holds: bool

    def __str__(self) -> str:
        left, right = show(self.left), show(self.right)
        return f"{self.left_name} {self.relation} {self.right_name}:  {left} against {right}"


def compare(
    left_name: str,
    left: Any,
    relation: Literal["=", "≤", "<"],
    right_name: str,
    right: Any,
    size: Any = 0.0,
) -> Comparison:
    """`=` and `≤` allow `RTOL` of the larger side, or of the `size` of terms that may cancel."""
    a, b = np.array(left, dtype=float) + 0.0, np.array(right, dtype=float) + 0.0
    sides = np.abs(np.r_[a.ravel(), b.ravel(), size])
    equal = np.isclose(a, b, rtol=0, atol=RTOL * sides[np.isfinite(sides)].max(initial=0.0))
    holds = {"=": equal, "≤": equal | (a < b), "<": a < b}[relation]
    return Comparison(left_name, a[()], relation, right_name, b[()], bool(holds.all()))


@dataclass(frozen=True, repr=False, eq=False)
class Outcome(Result):
    """`holds` is about these numbers alone. A false claim has what is true as its `correction`."""

    statement: str
    holds: bool
    comparisons: tuple[Comparison, ...]
    notes: tuple[str, ...]
    correction: str | None

    def rows(self) -> list[tuple[str, str]]:
        rows = [("statement", self.statement), ("holds", str(self.holds))]
        rows += [("yes" if each.holds else "no", str(each)) for each in self.comparisons]
        rows += [("note", note) for note in self.notes]
        return rows + ([("in truth", self.correction)] if self.correction else [])


Steps = Iterator[Comparison | str]


def _checked(name: str, given: Any, example: Any) -> Any:
    """`given`, as a thing of the example's kind."""
    if isinstance(example, Function):
        require(given, Norm if name == "norm" else Function, name)
    elif callable(example):
        if not callable(given):
            raise InputError(f"{name} must be a function of one number, but is {given!r}.")
    elif np.ndim(example) == 2:
        if np.ndim(given := constant(given, name).value) != 2:
            raise InputError(f"{name} must be a matrix, but has shape {np.shape(given)}.")
    elif given is not None or example is not None:
        return (scalar if np.isscalar(example) else vector)(given, name).value
    return given


@dataclass(frozen=True, repr=False, eq=False)
class Statement:
    """Call it with any of the keywords in `example`. An example of `None` is made to fit."""

    key: int | str
    text: str
    example: dict[str, Any]
    steps: Callable[..., Steps]
    correction: str | None = None

    def __call__(self, **numbers: Any) -> Outcome:
        if unknown := sorted(numbers.keys() - self.example.keys()):
            raise InputError(f"This statement takes {', '.join(self.example)}, not {unknown[0]}.")
        given = self.example | numbers
        # The steps of a statement about the Lasso get its model in the place of these three.
        model = [catalog.lasso(*map(given.pop, ("A", "y", "alpha")))] if "A" in given else []
        given = {name: _checked(name, value, self.example[name]) for name, value in given.items()}
        with (
            np.errstate(all="ignore"),
            warnings.catch_warnings(action="ignore", category=UserWarning),
        ):
            steps = list(self.steps(*model, **given))
        comparisons = tuple(step for step in steps if isinstance(step, Comparison))
        notes = tuple(step for step in steps if isinstance(step, str))
        holds = all(each.holds for each in comparisons)
        return Outcome(self.text, holds, comparisons, notes, self.correction)

    def __repr__(self) -> str:
        return f"{self.key}: {self.text} [{', '.join(self.example)}]"


class Listing(dict[Any, Statement]):
    """Statements by key, printed one to a line."""

    def add(self, key: int | str, text: str, truth: str | None = None, /, **example: Any) -> Any:
        def register(steps: Callable[..., Steps]) -> None:
            self[key] = Statement(key, text, example, steps, truth)

        return register

    def __missing__(self, key: Any) -> NoReturn:
        raise InputError(f"There is no statement {key!r}. Choose from {', '.join(map(str, self))}.")

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.values()))


TRUE, FALSE = Listing(), Listing()


def point(given: Array | None, name: str, size: int, scale: float = 1.0) -> Array:
    """The user's vector, checked for length, or else an unremarkable one."""
    if given is None:
        return scale * np.cos(1.0 + 2 * np.arange(size)).round(1)
    return np.asarray(vector(given, name, size, "entry of the other data").value)


def length(v: Any) -> float:
    return float(np.linalg.norm(v))


def solved(problem: cp.Problem, size: Any) -> float:
    """The optimal value by Clarabel, which knows none of the formulas under test."""
    # In units of `size`, since some of the solver's tolerances are absolute.
    scaled = cp.Problem(problem.objective / float(size), problem.constraints)
    if math.isnan(value := size * optimum(scaled, size=1.0)):
        raise InputError("The solver cannot settle a value for these numbers. Scale them nearer 1.")
    return value


def supremum(f: Function, u: Array, size: Any = 0.0) -> float:
    """`sup ⟨u, v⟩ − f(v)`, by the solver, from the formula of `f` and not its conjugate's."""
    f(u)  # Refuses a `u` of the wrong length.
    ops, v = Convex(), cp.Variable(len(u))
    problem = cp.Problem(cp.Maximize(u @ v - f.formula(ops, v)), constraints(f.domain(ops, v)))
    return solved(problem, max(size, length(u)) or 1.0)
