"""The model from which everything else is derived."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from lassodual import penalties
from lassodual.data.design import Design
from lassodual.data.inputs import (
    ONE,
    ZERO,
    Array,
    Constant,
    Indices,
    flag,
    require_whole,
    scalar,
    shaped,
)
from lassodual.data.labels import aligned
from lassodual.data.loading import design
from lassodual.errors import InputError
from lassodual.functions.base import Function
from lassodual.functions.elastic_net import ElasticNet
from lassodual.functions.norm import Norm
from lassodual.functions.ordering import in_order
from lassodual.functions.rules.add_constant import AddConstant
from lassodual.functions.rules.scale import Scale
from lassodual.lasso_data import Lasso
from lassodual.recognition import constant_in, recognise
from lassodual.structure import Regression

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

    Where `g` is a multiple of a norm, that multiple is the model's `alpha`. With `tasks`, `x` is a
    matrix of that many columns and `b` a row; `f` and `g` take matrices stacked by column.
    """

    f: Function
    design: Design
    g: Function
    intercept: bool
    tasks: int | None
    regression: Regression | None
    """The model's loss and penalty, if it is made of those."""

    def __init__(
        self, f: Function, A: Any, g: Function, intercept: bool = False, *, tasks: int | None = None
    ) -> None:
        if tasks is not None:
            require_whole("tasks", tasks, 1)
        self._assemble(f, design(A), g, flag(intercept, "intercept"), tasks)

    def _assemble(
        self, f: Function, matrix: Design, g: Function, intercept: bool, tasks: int | None
    ) -> None:
        for name, function, size in (("f", f, matrix.shape[0]), ("g", g, matrix.shape[1])):
            if not isinstance(function, Function):
                raise InputError(
                    f"{name} must be a function from lassodual.functions, but is {function!r}."
                )
            if function.size not in (None, size * (tasks or 1)):
                raise InputError(
                    f"The shapes do not match: A has shape {matrix.shape}, so {name} must take "
                    f"{size * (tasks or 1)} entries, but takes {function.size}."
                )
        f, g = in_order(f, matrix.row_names, "row"), in_order(g, matrix.names, "column")
        g = _with_alpha(g) or g
        self._store(f, matrix, g, intercept, tasks, recognise(f, matrix, g, intercept, tasks))

    def _store(self, *parts: Any) -> None:
        vars(self).update(zip(self.__dataclass_fields__, parts, strict=True))

    def _copy(self) -> Self:
        """As `copy.copy`, which takes a thirtieth of a small solve."""
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        return other

    def rebuilt(self, f: Function, A: Any, g: Function) -> Self:
        """A model of the same class, and with the same intercept, from other parts."""
        other = self._copy()
        other._assemble(f, design(A), g, self.intercept, self.tasks)
        return other

    def as_regression(self, regression: Regression, f: Function | None = None) -> Self:
        """A model of the same class for `regression`, whose loss may be given as a function."""
        other = self._copy()
        f, g = f or regression.loss_function(), regression.penalty_function()
        tasks = (*regression.x_shape, None)[1]
        other._store(f, regression.design, g, regression.intercept, tasks, regression)
        return other

    @property
    def lasso(self) -> Lasso | None:
        """The model's data, if it is exactly a Lasso."""
        regression = self.regression
        return regression.least_squares if regression and not regression.rounded else None

    @property
    def A(self) -> Any:
        """The model's own read-only copy of the matrix."""
        return self.design.values

    @property
    def shape(self) -> tuple[int, int]:
        return self.design.shape

    @property
    def x_shape(self) -> tuple[int, ...]:
        return self.shape[1:] if self.tasks is None else (self.shape[1], self.tasks)

    @property
    def p_shape(self) -> tuple[int, ...]:
        """The shape of `p`, and of the fit `z`."""
        return self.shape[:1] if self.tasks is None else (self.shape[0], self.tasks)

    @property
    def y(self) -> Array:
        """The response, as numbers."""
        y: Array = self.require_regression("`y`").y.value
        return y

    @property
    def labels(self) -> tuple[Any, ...] | None:
        """The classes in sorted order, where the response was labels."""
        return self.regression.labels if self.regression else None

    @property
    def alpha(self) -> float:
        if isinstance(self.g, Scale) and self.regression is None:
            return float(self.g.factor.value)
        return float(self.require_regression("`alpha`").alpha.value)

    @property
    def loss_function(self) -> Function:
        """`f`, with any constant that `g` adds to a regression's penalty."""
        amount = constant_in(self.g)
        return AddConstant(self.f, amount) if amount.value else self.f

    def with_alpha(self, alpha: Any) -> Self:
        """The same model at another penalty. It shares this one's copy of `A`."""
        if self.regression:
            changed = replace(self.regression, alpha=penalty_parameter(alpha))
            return self.as_regression(changed, self.loss_function)
        if (g := _with_alpha(self.g, penalty_parameter(alpha))) is None:
            raise InputError("This model has no alpha: its g is not a multiple of a norm.")
        return self.rebuilt(self.f, self.design, g)

    def take(self, columns: Indices) -> Self:
        """The same regression on these columns alone."""
        fewer = self.require_regression("Leaving out columns").take(columns)
        return self.as_regression(fewer, self.loss_function)

    def without_columns(self) -> Self:
        """The same regression with only its intercept. A column of zeros stands in for `A`."""
        regression = self.require_regression("Leaving out columns")
        matrix = design(np.zeros((self.shape[0], 1)))
        penalty = penalties.L1(shape=(1, *self.x_shape[1:]))
        bare = replace(regression, design=matrix, penalty=penalty, alpha=ONE, l2=ZERO)
        return self.as_regression(bare, self.loss_function)

    def require_regression(self, what: str) -> Regression:
        """The loss and the penalty, or an `InputError` that says that `what` needs them."""
        if self.regression is None:
            raise InputError(
                f"{what} is for a regression, such as the Lasso, and this model is not one. "
                "Build one with lasso or regression."
            )
        return self.regression

    def require_lasso(self, what: str) -> Lasso:
        """The model's data, or an `InputError` that says that `what` needs a Lasso."""
        if self.regression and self.regression.excluded.size:
            raise InputError(
                f"{what} is for a Lasso with finite weights. Leave out the columns whose weights "
                "are infinite."
            )
        if self.lasso is None:
            raise InputError(
                f"{what} is for a Lasso, and this model is not one. "
                "Build one with lasso, sqrt_lasso or power_lasso."
            )
        return self.lasso

    def coefficients(self, x: Any) -> Constant:
        """A user's `x`, checked, and in the order of the columns."""
        x = aligned(x, self.design.names, "x", "column")
        return shaped(x, "x", self.x_shape, "column of A")

    def value(self, x: Any, intercept: Any = 0.0) -> float:
        """The objective at `x`, in floats."""
        point = self.coefficients(x).value
        return self.f(self.A @ point + intercept) + self.g(point)

    def primal(self) -> "cp.Problem":
        """(P), in the variables `x` and `z`, with the constraint `z == A @ x` first."""
        from lassodual import programs

        return programs.primal(self.f, self.A, self.g, self.intercept, self.tasks)

    def dual(self, sign: int = 1) -> "cp.Problem":
        """(D), a maximisation in `p`. With `sign=-1` its variable is `Lambda = −p`."""
        from lassodual import programs

        if sign not in (1, -1):
            raise InputError(f"sign must be 1 or -1, but is {sign!r}.")
        return programs.dual(self.f, self.A, self.g, self.intercept, int(sign), self.tasks)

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
        intercept += "" if self.tasks is None else f", tasks={self.tasks}"
        return f"Model({self.f!r}, <{rows} × {cols}>, {self.g!r}{intercept})"


def as_model(data: Lasso | Regression) -> Model:
    """The model with that data. It shares the matrix."""
    if isinstance(data, Regression):
        return object.__new__(Model).as_regression(data)
    f, g = data.functions()
    return Model(f, data.design, g, data.intercept)


def require_model(model: Any) -> Model:
    """`model`, or an `InputError` if a verb was handed something else."""
    if not isinstance(model, Model):
        raise InputError(
            f"Expected a model, such as lasso(A, y, alpha), but got {type(model).__name__}."
        )
    return model
