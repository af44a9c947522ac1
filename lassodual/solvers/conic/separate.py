"""Solve (P), (D) and (D′) as separate CVXPY problems. Their runs are in the model's own terms."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np

from lassodual import memory
from lassodual.certify.products import support
from lassodual.data.inputs import Indices
from lassodual.errors import InputError
from lassodual.lasso_data import Lasso
from lassodual.model import Model, as_model
from lassodual.solvers.conic import clarabel, compiled, reduction, units
from lassodual.solvers.conic.clarabel import Run
from lassodual.solvers.conic.units import exponent
from lassodual.solvers.point import Point
from lassodual.structure import Regression

# Up to this many entries, the Lasso's problems of one shape are compiled once.
SMALL = 2000
# Beside the support, up to this many of the blocks nearest to their limits are kept. They make the
# number of blocks a multiple of it, so that few shapes occur.
NEAR_MISSES = 4
# Past this many columns, each keeps only the constraint that the solution leans on.
BOTH_SIGNS = 100
# Clarabel's time grows as the cube of the support, so that is limited.
LARGEST_SUPPORT = 4000
# CVXPY and Clarabel hold about this many bytes for each entry of the matrix.
BYTES_PER_ENTRY = 400
# A second try asks for more than Clarabel can reach, and so gets the best that it can do.
UTMOST = 1e-14
# The constant `‖y‖²` in the value of (D′) cancels, and leaves this share of itself as noise.
CANCELLATION = 1e-12

# By the method that builds each problem: "primal", "dual" and perhaps "projection".
Runs = dict[str, Run]


def forms(model: Model) -> list[str]:
    """The methods that build the model's problems. Each problem holds a copy of `A`."""
    return ["primal", "dual"] + ["projection"] * model.has_projection


def projection_terms(lasso: Lasso) -> tuple[float, float]:
    """`a` and `b`, such that a value `t` of (D′) is the value `a + b·t` of (D)."""
    s, y = lasso.row_weights, lasso.y.value
    constant = float(y @ y if s is None else (s * y) @ y) / 2
    return constant + lasso.offset.value, -0.5 / lasso.gain.value


def _as_dual(runs: Runs, lasso: Lasso | None) -> Runs:
    if not (lasso and (run := runs.get("projection"))):
        return runs
    a, b = projection_terms(lasso)
    doubt = -b * run.doubt + CANCELLATION * (abs(a) - b * run.value)
    return runs | {"projection": replace(run, value=a + b * run.value, doubt=doubt)}


def _require_room(model: Model) -> None:
    entries = (model.A.nnz if model.design.sparse else model.A.size) * (model.tasks or 1)
    memory.require(BYTES_PER_ENTRY * entries, f"Solving a {model.shape} model through CVXPY")


def _exponents(model: Model, near: Point, fallback: dict[str, float]) -> dict[str, float]:
    """Of the variables at that point. Where one is zero, the `fallback` has its exponent."""
    z = model.A @ near.x + near.intercept
    own = {"x": near.x, "z": z, "intercept": z, "p": near.p}
    usable = (name for name, each in own.items() if np.isfinite(each).all() and np.any(each))
    return fallback | {name: exponent(own[name]) for name in usable}


def _balanced(model: Model, problems: dict[str, cp.Problem]) -> dict[str, float]:
    A = float(np.nan_to_num(exponent(model.A), neginf=0.0))
    primal = units.balanced(problems["primal"], {"x": -A, "z": 0.0, "intercept": 0.0})
    return primal | units.balanced(problems["dual"], {"p": 0.0})


def point(model: Model, runs: Runs, dual: str = "dual") -> Point:
    """What the runs found, with zeros where one has no point."""
    found = runs["primal"].points | runs[dual].points
    intercept = found.get("intercept", np.zeros(model.x_shape[1:]))
    x, p = found.get("x", np.zeros(model.x_shape)), found.get("p", np.zeros(model.p_shape))
    return Point(x, intercept if model.tasks else float(intercept), p)


def whole(model: Model, near: Point | None = None) -> Iterator[Runs]:
    """The model's own problems, as its methods build them, in one choice of units after another.

    The first is that of a solution `near`, or else the one that balances their terms. Then come
    those of the first run's points, and the model's own.
    """
    _require_room(model)
    problems = {name: getattr(model, name)() for name in forms(model)}

    def solved(exponents: dict[str, float], tolerance: float) -> Runs:
        run = partial(
            units.run, exponents=exponents, tolerance=tolerance, solvable=near is not None
        )
        return _as_dual({name: run(problem) for name, problem in problems.items()}, model.lasso)

    exponents = _balanced(model, problems)
    exponents = _exponents(model, near, exponents) if near else exponents
    yield (first := solved(exponents, clarabel.CONIC))
    yield solved(_exponents(model, point(model, first), exponents), UTMOST)
    plain = {name: clarabel.run(each, UTMOST) for name, each in problems.items()}
    # In the model's own units, 1 may be far too coarse a measure of agreement.
    finer = {name: replace(run, unit=min(1.0, first[name].unit)) for name, run in plain.items()}
    yield _as_dual(finer, model.lasso)


def working_set(regression: Regression, near: Point) -> Indices:
    """The columns of the blocks that the solution `near` uses, or comes nearest to using."""
    penalty, used = regression.penalty, support(near.x)
    if len(used) > LARGEST_SUPPORT:
        raise InputError(
            f"verify takes a support of at most {LARGEST_SUPPORT} columns, and this solution has "
            f"{len(used)}. Use solve, which proves the same bounds without CVXPY."
        )
    sizes = penalty.sizes(regression.design.correlate(near.p))
    slack = (regression.limits - sizes) / reduction.block_lengths(regression)
    slack = slack if penalty.separable else -sizes
    slack[active := np.unique(penalty.blocks.labels[used])] = -np.inf
    count = (len(active) // NEAR_MISSES + 1) * NEAR_MISSES
    kept = np.zeros(len(slack), bool)
    kept[np.argpartition(slack, min(count, len(slack)) - 1)[:count]] = True
    return np.flatnonzero(penalty.by_column(kept))


def _reduced(regression: Regression, near: Point) -> reduction.Reduction:
    loss, penalty, columns = regression.loss, regression.penalty, working_set(regression, near)
    reduced = reduction.restrict(regression, near, columns)
    if (
        len(columns) > BOTH_SIGNS
        and penalty.entrywise
        and near.x.ndim == 1
        and not penalty.positive
    ):
        reduced = reduced.then(reduction.orient)
    if (loss.quadratic or loss.euclidean) and not regression.design.sparse:
        reduced = reduced.then(reduction.compress)
    return reduced.then(reduction.rescale)


def _solved(posed: Model, near: Point, names: list[str]) -> Runs:
    """Each problem of a well-scaled regression that is known to have a solution."""
    _require_room(posed)
    lasso, large = posed.lasso, math.prod(posed.shape) > SMALL
    if lasso is None:
        exponents = _exponents(posed, near, {})
        run = partial(units.run, exponents=exponents, tolerance=clarabel.CONIC, solvable=True)
        return {name: run(getattr(posed, name)()) for name in names}
    settings: dict[str, Any] = {
        "tolerance": clarabel.CONIC if lasso.sqrt else clarabel.QUADRATIC,
        "solvable": True,
        # Refinement takes much of the time, and the bounds judge the outcome anyway.
        "iterative_refinement_enable": lasso.sqrt and not large,
    }
    if large or lasso.l2.value or lasso.sample_weight:
        return {name: clarabel.run(getattr(posed, name)(), **settings) for name in names}
    return compiled.runs(lasso, names, **settings, **compiled.LIGHT)


def around(model: Model, near: Point) -> Runs:
    """A regression's problems on a working set around its solution `near`, in good units."""
    regression = model.require_regression("A working set")
    reduced = _reduced(regression, near)
    posed, unit = as_model(reduced.regression), reduced.unit

    def restored(name: str, run: Run) -> Run:
        if not run.points:
            return run
        x, intercept, p = reduced.back(point(posed, {"primal": run}, "primal"))
        points = {"x": x, "intercept": intercept} if name == "primal" else {"p": p}
        value = unit * run.value + regression.offset.value
        return Run(run.status, value, points, unit * run.doubt, unit * run.unit)

    runs = _as_dual(_solved(posed, reduced.near, forms(model)), posed.lasso)
    return {name: restored(name, run) for name, run in runs.items()}
