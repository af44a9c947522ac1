"""The model from which everything else is derived."""

import copy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from lassodual.data.design import Design, design
from lassodual.data.inputs import Array, Constant, flag, scalar, vector
from lassodual.errors import InputError
from lassodual.family import Lasso, recognise
from lassodual.functions.base import Function
from lassodual.functions.elastic_net import ElasticNet
from lassodual.functions.norm import Norm
from lassodual.functions.rules.scale import Scale

if TYPE_CHECKING:
    import cvxpy as cp


def penalty_parameter(alpha: Any) -> Constant:
    """`alpha`, checked, as the constant that CVXPY problems hold as their parameter."""
    checked = scalar(alpha, "alpha", nonnegative=True)
    return Constant(checked.value, "alpha", checked.exact, parameter=True)


def _with_alpha(g: Function, alpha: Any = None) -> Function | None:
    """`g` with the factor of its norm, or else `alpha`, as the parameter; `None` if it has none."""
    if isinstance(g, ElasticNet):
        field = "alpha"
    elif isinstance(g, Scale) and isinstance(g.inner, Norm):
        field = "factor"
    else:
        return None
    if alpha is None and getattr(g, field).name == "alpha" and getattr(g, field).parameter:
        return g
    changes: dict[str, Any] = {
        field: penalty_parameter(getattr(g, field) if alpha is None else alpha)
    }
    return replace(g, **changes)


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Model:
    """`minimise f(Ax) + g(x)`, or `f(Ax + b) + g(x)` over a free `b` too with `intercept`.

    Where `g` is a multiple of a norm, that multiple is the model's `alpha`.
    """

    f: Function
    design: Design
    g: Function
    intercept: bool
    lasso: Lasso | None
    """The model's data, if it belongs to the Lasso family."""

    def __init__(self, f: Function, A: Any, g: Function, intercept: bool = False) -> None:
        self._assemble(f, design(A), g, flag(intercept, "intercept"))

    def _assemble(self, f: Function, matrix: Design, g: Function, intercept: bool) -> None:
        for name, function, size in (("f", f, matrix.shape[0]), ("g", g, matrix.shape[1])):
            if not isinstance(function, Function):
                raise InputError(
                    f"{name} must be a function from lassodual.functions, but is {function!r}."
                )
            if function.size not in (None, size):
                raise InputError(
                    f"The shapes do not match: A has shape {matrix.shape}, so {name} must take "
                    f"{size} entries, but takes {function.size}."
                )
        g = _with_alpha(g) or g
        lasso = recognise(f, matrix, g, intercept)
        vars(self).update(f=f, design=matrix, g=g, intercept=intercept, lasso=lasso)

    def rebuilt(self, f: Function, A: Any, g: Function) -> Self:
        """A model of the same class, and with the same intercept, from other parts."""
        other = copy.copy(self)
        other._assemble(f, design(A), g, self.intercept)
        return other

    @property
    def A(self) -> Any:
        """The model's own read-only copy of the matrix."""
        return self.design.values

    @property
    def shape(self) -> tuple[int, int]:
        return self.design.shape

    @property
    def y(self) -> Array:
        y: Array = self.require_lasso("`y`").y.value
        return y

    @property
    def alpha(self) -> float:
        if isinstance(self.g, Scale) and self.lasso is None:
            return float(self.g.factor.value)
        return float(self.require_lasso("`alpha`").alpha.value)

    def with_alpha(self, alpha: Any) -> Self:
        """The same model at another penalty. It shares this one's copy of `A`."""
        f, g = self.lasso.functions() if self.lasso else (self.f, self.g)
        changed = _with_alpha(g, penalty_parameter(alpha))
        if changed is None:
            raise InputError("This model has no alpha: its g is not a multiple of a norm.")
        return self.rebuilt(f, self.design, changed)

    def require_lasso(self, what: str) -> Lasso:
        """The model's data, or an `InputError` that says that `what` needs the Lasso family."""
        if self.lasso is None:
            raise InputError(
                f"{what} is for the Lasso family, and this model is not in it. "
                "Build one with lasso, sqrt_lasso or power_lasso."
            )
        return self.lasso

    def value(self, x: Any, intercept: float = 0.0) -> float:
        """The objective at `x`, in floats."""
        point = vector(x, "x", self.shape[1], "column of A").value
        return self.f(self.A @ point + intercept) + self.g(point)

    def primal(self) -> "cp.Problem":
        """(P), in the variables `x` and `z`, with the constraint `z == A @ x` first."""
        from lassodual import programs

        return programs.primal(self.f, self.A, self.g, self.intercept)

    def dual(self, sign: int = 1) -> "cp.Problem":
        """(D), a maximisation in `p`. With `sign=-1` its variable is `Lambda = −p`."""
        from lassodual import programs

        if sign not in (1, -1):
            raise InputError(f"sign must be 1 or -1, but is {sign!r}.")
        return programs.dual(self.f, self.A, self.g, self.intercept, int(sign))

    @property
    def has_projection(self) -> bool:
        """Whether the dual is a projection: the squared loss, with no ridge term."""
        return self.lasso is not None and not self.lasso.sqrt and not self.lasso.l2.value

    def projection(self) -> "cp.Problem":
        """(D′), `minimise ‖y − p‖²` over the dual's feasible set."""
        from lassodual import programs

        if self.lasso is None or not self.has_projection:
            raise InputError(
                "The dual is a projection only for the Lasso with the squared loss and l2 = 0. "
                "Use dual() for this model."
            )
        return programs.projection(self.f, self.A, self.g, self.lasso)

    def __repr__(self) -> str:
        rows, cols = self.shape
        intercept = ", intercept=True" if self.intercept else ""
        return f"Model({self.f!r}, <{rows} × {cols}>, {self.g!r}{intercept})"


def as_model(lasso: Lasso) -> Model:
    """The model with that data. It shares the matrix."""
    f, g = lasso.functions()
    return Model(f, lasso.design, g, lasso.intercept)


def require_model(model: Any) -> Model:
    """`model`, or an `InputError` if a verb was handed something else."""
    if not isinstance(model, Model):
        raise InputError(
            f"Expected a model, such as lasso(A, y, alpha), but got {type(model).__name__}."
        )
    return model
