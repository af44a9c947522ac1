"""The instances on which a dual is tried, and the two values found on each."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np

from lassodual.data.inputs import Array
from lassodual.errors import InputError
from lassodual.model import Model
from lassodual.verbs.check_dual.optimum import Unusable, close, estimates, optimum
from lassodual.verbs.solve.largest import alpha_max
from lassodual.verbs.solve.solving import solve

Shape = tuple[int, int]
Builder = Callable[[Array, Array, float], Any]

SHAPES = ((2, 2), (3, 2), (2, 3), (4, 4), (4, 9), (12, 5))
# A builder with data of a fixed size, such as weights, is offered every shape up to this one.
LARGEST_SIDE = 30
# The sign or scale of y, and α as a share of its largest useful value. Below 0.001 the solver's
# own error would begin to show.
VARIATIONS = ((1, 0.4), (-1, 0.4), (1 / 8, 0.05), (16, 0.002), (-16, 1.5))
# Entries of A and y are whole numbers up to this size on the shapes that a person can work by hand.
LARGEST_ENTRY, BY_HAND = 4, 6


@dataclass(frozen=True, eq=False)
class Trial:
    """One instance. Each call gets its own copy of the data, so none can spoil the next."""

    build: Builder
    A: Array
    y: Array
    alpha: float

    def model(self) -> Model:
        model = self.build(self.A.copy(), self.y.copy(), self.alpha)
        if not isinstance(model, Model):
            raise InputError(
                f"build must return a model, but returned {type(model).__name__}. Use lasso, "
                "Model, or from_cvxpy for a CVXPY problem."
            )
        return model

    @property
    def size(self) -> float:
        """What an optimal value near zero is measured against."""
        return 0.01 * min(1.0, float(self.y @ self.y))

    def problem(self, candidate: Builder) -> cp.Problem:
        """The candidate's problem, or `Unusable`."""
        try:
            problem = candidate(self.A.copy(), self.y.copy(), self.alpha)
        except (Exception, SystemExit) as error:
            raise Unusable(f"Your function raises {type(error).__name__}: {error}") from error
        if not isinstance(problem, cp.Problem):
            raise Unusable(f"Your function returns {type(problem).__name__}, not a cvxpy.Problem.")
        if not problem.is_dcp() or problem.is_mixed_integer():
            raise Unusable(_not_convex(problem))
        return problem

    def value(self, problem: cp.Problem, expected: float = math.nan) -> float:
        return optimum(problem, expected, self.size)


def _not_convex(problem: cp.Problem) -> str:
    goal = problem.objective
    if not goal.is_dcp() and isinstance(goal, cp.Minimize) and goal.expr.is_concave():
        return "A concave objective is minimised, which is not convex. A dual is maximised."
    return (
        f"The problem is not convex by CVXPY's rules, in its "
        f"{'constraints' if goal.is_dcp() else 'objective'}. A dual maximises a concave function "
        "over a convex set, so check each sign, and write ‖p‖² as sum_squares(p)."
    )


def reference(model: Model) -> float:
    """The model's optimal value, or NaN where it has none that can be relied on."""
    if model.lasso is not None:
        found = solve(model)
        return found.value if found.verdict == "verified" else math.nan
    primal, dual = (next(estimates(problem)) for problem in (model.primal(), model.dual()))
    # A tenth of the usual difference, so that our own error leaves room for the candidate's.
    return primal if close(primal, primal + 10 * (dual - primal), 1e-3) else math.nan


def draw(shape: Shape, seed: int) -> tuple[Array, Array]:
    """A well-conditioned matrix with no symmetry, and a `y` of both signs."""
    rng = np.random.default_rng([seed, *shape])
    while True:
        table = rng.uniform(-LARGEST_ENTRY, LARGEST_ENTRY, (shape[0], shape[1] + 1))
        table = table.round(0 if math.prod(shape) <= BY_HAND else 2)
        A, y = table[:, 1:], table[:, 0]
        mixed = len(y) == 1 or (y.min() < 0 < y.max() and y.sum())
        lopsided = A.size == 1 or not np.array_equal(np.abs(A), np.abs(A.T))
        if table.all() and mixed and lopsided and np.linalg.cond(A) < 3 * max(shape):
            return A, y


def _shapes(build: Builder, seed: int) -> list[Shape]:
    """The usual shapes, or as many others if `build` refuses some of them."""
    errors = []

    def accepts(shape: Shape) -> bool:
        try:
            build(*draw(shape, seed), 1.0)
        except Exception as error:
            errors.append(error)
            return False
        return True

    if all(map(accepts, SHAPES)):
        return list(SHAPES)
    sides, found = range(2, LARGEST_SIDE + 1), list[Shape]()
    every = sorted(((rows, cols) for rows in sides for cols in sides), key=sum)
    for leaning in (0, 1, -1):  # Square, tall and wide.
        alike = (shape for shape in every if np.sign(shape[0] - shape[1]) == leaning)
        found += itertools.islice(filter(accepts, alike), 2)
    if not found:
        raise InputError(
            f"build(A, y, alpha) raised on every shape up to {LARGEST_SIDE} × {LARGEST_SIDE}, "
            f"first with {type(errors[0]).__name__}: {errors[0]} "
            "If it needs a larger one, pass shapes=[(rows, cols)]."
        ) from errors[0]
    return found


def _largest_alpha(build: Builder, A: Array, y: Array) -> float:
    """Where the solution becomes zero, in `build`'s own units if it makes a Lasso."""
    model = Trial(build, A, y, 1.0).model()
    largest = alpha_max(model) / model.alpha if model.lasso and model.alpha else 0.0
    usual = float(np.abs(y @ A).max()) or 1.0
    # A penalty that is zero but for rounding, as when free columns fit y, gives no scale.
    return largest if 1e-9 * usual < largest < math.inf else usual


def trials(build: Builder, shapes: list[Shape] | None, seed: int) -> Iterator[Trial]:
    """Instances, smallest first. One shape alone is drawn several times."""
    shapes = sorted(shapes or _shapes(build, seed), key=math.prod)
    for shape, repeat in itertools.product(shapes, range(math.ceil(len(SHAPES) / len(shapes)))):
        A, y = draw(shape, seed + repeat)
        for factor, share in VARIATIONS:
            alpha = float(f"{share * _largest_alpha(build, A, factor * y):.2g}")
            yield Trial(build, A, factor * y, alpha)
