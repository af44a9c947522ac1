"""What a function is."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import numpy as np

from lassodual.arithmetic.floats import Floats, violation
from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.data.inputs import Array, Constant, require_finite, scalar
from lassodual.errors import InputError

if TYPE_CHECKING:
    from lassodual.arithmetic.symbolic.text import Text

# A point computed in floats may leave a domain by this share of its size and still count as
# inside when a function is called. Certificates have no such slack.
DOMAIN_SLACK = 1e-12


def _on_points(method: Callable[[Any, Array], Array]) -> Callable[[Any, Any], Array]:
    """Let a method that is written for float vectors take whatever users pass."""

    @wraps(method)
    def checked(self: "Function", v: Any) -> Array:
        return np.asarray(method(self, self._point(v)), dtype=float)

    return checked


class Function(ABC):
    """A closed convex function of a vector: `formula` where `domain` holds, and +∞ elsewhere.

    A matrix argument stands for the vector that stacks its columns.
    """

    # So that `numpy.float64(2) * f` reaches `__rmul__`.
    __array_ufunc__ = None

    def __init_subclass__(cls) -> None:
        for name in {"subgradient", "clip"} & vars(cls).keys():
            setattr(cls, name, _on_points(vars(cls)[name]))

    @abstractmethod
    def formula(self, ops: Algebra, v: Value) -> Value:
        """The value at `v`, written over the primitives of `ops`."""

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return []

    @abstractmethod
    def conjugate(self) -> "Function":
        """`f*(u) = sup ⟨u, v⟩ − f(v)`."""

    @abstractmethod
    def subgradient(self, v: Array) -> Array:
        """One element of `∂f(v)`, for `v` in the domain. It is not finite where there is none."""

    def clip(self, v: Array) -> Array:
        """A point near `v` that lies in the domain, provably so wherever floats allow it."""
        return self._point(v)

    def layer(self) -> "tuple[Function, Any, Constant] | None":
        """For a rule, `inner`, `a` and `b`: the domain is where `a∘v − b` is in that of `inner`."""
        return None

    def scaled_conjugate(self, factor: Constant) -> "Function | None":
        """The conjugate of `factor·f`, where it has a simpler form than `factor·f*(u/factor)`."""
        return None

    @property
    def size(self) -> int | None:
        """The length of the argument, where the function's data fix it."""
        return None

    def __call__(self, v: Any) -> float:
        point = self._point(v)
        require_finite(point, "v")
        slack = DOMAIN_SLACK * np.abs(point).max()
        if any(violation(condition) > slack for condition in self.domain(Floats(), point)):
            return np.inf
        return float(self.formula(Floats(), point))

    def latex(self, variable: str = "v") -> str:
        """The formula and its domain, for LaTeX's math mode."""
        return self._written(variable).latex

    def text(self, variable: str = "v") -> str:
        """The formula and its domain, in Unicode."""
        return self._written(variable).plain

    def _repr_latex_(self) -> str:
        return f"$${self.latex()}$$"

    def _written(self, variable: str) -> "Text":
        from lassodual.arithmetic.symbolic import printing, symbols, text

        ops = symbols.Symbols({"v": text.name(variable)})
        v = ops.variable("v")
        return printing.restricted(self.formula(ops, v), self.domain(ops, v))

    def cvxpy(self, v: Any) -> tuple[Any, list[Any]]:
        """The value at a CVXPY expression `v`, and the constraints of the domain."""
        from lassodual.arithmetic.convex import Convex, constraints

        ops, flat = Convex(), v.flatten(order="F")
        self._point(np.zeros(v.shape))
        return self.formula(ops, flat), constraints(self.domain(ops, flat))

    # The rules are functions too, so they can only be imported once this class exists.

    def __mul__(self, factor: Any) -> "Function":
        from lassodual.functions.rules.scale import times

        return times(factor, self)

    __rmul__ = __mul__

    def __truediv__(self, divisor: Any) -> "Function":
        return self * (1 / positive(divisor, "divisor").fractions())

    def __add__(self, amount: Any) -> "Function":
        from lassodual.functions.rules.add_constant import AddConstant

        if isinstance(amount, Function):
            raise InputError(
                "A sum of two functions has no conjugate in closed form. Use fenchel(f, g) to "
                "minimise f(x) + g(x), or Separable([f, g], blocks) for f(u) + g(v)."
            )
        return AddConstant(self, amount)

    __radd__ = __add__

    def __sub__(self, amount: Any) -> "Function":
        return self + negated(scalar(amount, "amount"))

    def _point(self, v: Any) -> Array:
        try:
            point = np.asarray(v, dtype=float).ravel(order="F")
        except (TypeError, ValueError):
            raise InputError(f"v must be a vector of real numbers, but is {v!r}.") from None
        if not point.size or self.size not in (None, point.size):
            raise InputError(
                f"The shapes do not match: this {type(self).__name__} takes "
                f"{self.size or 'one or more'} entries, but v has {point.size}."
            )
        return point

    def _set(self, **fields: Any) -> None:
        """Store checked fields, from the `__post_init__` of a frozen dataclass."""
        vars(self).update(fields)


class Indicator(Function):
    """0 on a closed convex set, its `domain`, and +∞ elsewhere."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.constant(0.0)

    def subgradient(self, v: Array) -> Array:
        return np.zeros_like(v)

    def scaled_conjugate(self, factor: Constant) -> Function:
        return self.conjugate()


def require(found: Any, kind: type, name: str) -> None:
    if not isinstance(found, kind):
        raise InputError(
            f"{name} must be a {kind.__name__.lower()} from lassodual.functions, such as L1(), "
            f"but is {found!r}."
        )


def positive(data: Any, name: str) -> Constant:
    number = scalar(data, name)
    if number.value <= 0:
        raise InputError(f"{name} must be above zero, but is {number.value:g}.")
    return number


def negated(data: Constant) -> Constant:
    return Constant(-data.value, data.name, None if data.exact is None else -data.exact)
