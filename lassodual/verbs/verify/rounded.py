"""Where a model's CVXPY problems hold only rounded versions of its numbers."""

import math
from collections.abc import Callable
from typing import Any

import cvxpy as cp
import numpy as np

from lassodual.arithmetic.convex import Convex
from lassodual.arithmetic.structures import Form
from lassodual.data.inputs import Array, Constant
from lassodual.model import Model

# This primitive factors a matrix in floats, so neither its value nor its domain has a known error.
IMPLICIT = "inverse_quadratic"
# For these, `Convex` computes a constant or rounds an exponent.
ROUNDING = {IMPLICIT, "root", "sorted_ratio", "sorted_excess", "power", "geo_mean"}


def _is_rounded(argument: Any) -> bool:
    if isinstance(argument, Form):
        Q = argument.data.value
        return _is_rounded(argument.data) or bool((Q != Q.T).sum())
    return isinstance(argument, Constant) and argument.exact is not None


class _Watching:
    """`Convex`, which notes each primitive that rounds."""

    def __init__(self) -> None:
        self.ops, self.found = Convex(), set[str]()

    def __getattr__(self, primitive: str) -> Callable[..., Any]:
        def noted(*arguments: Any) -> Any:
            odd_order = primitive == "norm" and arguments[1] not in (1, 2, math.inf)
            if primitive in ROUNDING or odd_order or any(map(_is_rounded, arguments)):
                self.found.add(primitive)
            return getattr(self.ops, primitive)(*arguments)

        return noted


def rounded(model: Model, *methods: str, dual: bool = False) -> set[str]:
    """The primitives that round in those methods of `f` and `g`, or of their conjugates."""
    ops = _Watching()
    for h, shape in ((model.f, model.p_shape), (model.g, model.x_shape)):
        for method in methods:
            getattr(h.conjugate() if dual else h, method)(ops, cp.Variable(math.prod(shape)))
    return ops.found | (set() if model.design.exact is None else {"matvec"})


def by_name(problem: cp.Problem, stacked: Array) -> dict[str, Array]:
    """The problem's variables, from the one vector in which `verify_problem` gives them."""
    variables = problem.variables()
    parts = np.split(stacked, np.cumsum([each.size for each in variables])[:-1])
    pairs = zip(variables, parts, strict=True)
    return {each.name(): part.reshape(each.shape, order="F") for each, part in pairs}
