"""The instances on which a dual is tried, and the primal's value on each."""

import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cvxpy as cp
import numpy as np

from lassodual.data.inputs import Array
from lassodual.errors import InputError, NoSolution
from lassodual.model import Model
from lassodual.verbs.check_dual.optimum import estimates
from lassodual.verbs.dualize import from_cvxpy
from lassodual.verbs.dualize.refusals import require_convex
from lassodual.verbs.solve.largest import alpha_max
from lassodual.verbs.solve.solving import PROMISE, solve_to
from lassodual.verbs.verify import verify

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

    @cached_property
    def primal(self) -> Model | cp.Problem:
        built = self.build(self.A.copy(), self.y.copy(), self.alpha)
        if isinstance(built, cp.Problem):
            require_convex(built)
        elif not isinstance(built, Model):
            raise InputError(
                f"build must return a model or a problem, but returned {type(built).__name__}."
            )
        return built

    @cached_property
    def model(self) -> Model:
        """The primal as a minimisation."""
        return self.primal if isinstance(self.primal, Model) else from_cvxpy(self.primal)

    @property
    def sign(self) -> int:
        """1 if the primal was written as a minimisation, and −1 as a maximisation."""
        if isinstance(self.primal, Model):
            return int(getattr(self.primal, "sign", 1))
        return 1 if isinstance(self.primal.objective, cp.Minimize) else -1

    @cached_property
    def expected(self) -> float:
        """The primal's optimal value, with its own sign, or NaN where it has none."""
        if isinstance(self.primal, Model):
            return self.sign * reference(self.primal)
        return _finite(next(estimates(self.primal)))

    def proved(self) -> tuple[float, float]:
        """Bounds on `expected`."""
        primal: Any = self.primal
        if not isinstance(primal, Model):
            found: Any = verify(primal)
            return found.lower, found.upper
        found = solve_to(primal, PROMISE) if primal.regression else verify(primal.primal())
        return (found.lower, found.upper) if self.sign == 1 else (-found.upper, -found.lower)

    @property
    def size(self) -> float:
        """What an optimal value near zero is measured against."""
        return 0.01 * min(1.0, float(self.y @ self.y))


def _finite(value: float) -> float:
    return value if math.isfinite(value) else math.nan


def reference(model: Model) -> float:
    """The model's optimal value, or NaN where it has none that can be relied on."""
    if model.regression is None:
        return _finite(next(estimates(model.primal())))
    try:
        found = solve_to(model, PROMISE)
    except NoSolution:
        return math.nan
    return found.value if found.verdict == "verified" else math.nan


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


def _largest_alpha(trial: Trial) -> float:
    """Where the solution becomes zero, in `build`'s own units if it makes a regression."""
    primal, largest = trial.primal, 0.0
    if isinstance(primal, Model) and primal.regression and primal.alpha:
        with suppress(NoSolution):
            largest = alpha_max(primal) / primal.alpha
    usual = float(np.abs(trial.y @ trial.A).max()) or 1.0
    # A penalty that is zero but for rounding, as when free columns fit y, gives no scale.
    return largest if 1e-9 * usual < largest < math.inf else usual


def _data(shape: Shape, seed: int, regression: bool) -> Iterator[tuple[Array, Array, float]]:
    """`A`, `y` and α's share. Constraints often need data of one sign, or a `y` within reach."""
    A, y = draw(shape, seed)
    yield from ((A, factor * y, share) for factor, share in VARIATIONS)
    if not regression:
        weights = np.arange(1, shape[1] + 1) / sum(range(shape[1] + 1))
        yield from ((np.abs(A), np.abs(y), 0.4), (np.abs(A), np.abs(A) @ weights, 0.05))
        yield from ((A, A @ weights, 0.4), (A, A @ weights + np.abs(y) / 4, 0.05))


def trials(build: Builder, shapes: list[Shape] | None, seed: int) -> Iterator[Trial]:
    """Instances that have an optimum, smallest first. One shape alone is drawn several times."""
    shapes = sorted(shapes or _shapes(build, seed), key=math.prod)
    first = Trial(build, *draw(shapes[0], seed), 1.0).primal
    regression = isinstance(first, Model) and first.regression is not None
    for shape, repeat in itertools.product(shapes, range(math.ceil(len(SHAPES) / len(shapes)))):
        for A, y, share in _data(shape, seed + repeat, regression):
            alpha = float(f"{share * _largest_alpha(Trial(build, A, y, 1.0)):.2g}")
            if not math.isnan((trial := Trial(build, A, y, alpha)).expected):
                yield trial
