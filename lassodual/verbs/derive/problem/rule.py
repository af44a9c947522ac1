"""What a derivation needs to know of an atom `φ`, taken with the sign that makes it convex."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from lassodual.arithmetic.primitives import Condition
from lassodual.arithmetic.symbolic.expression import Expression, at_most, call


@dataclass
class Conjugate:
    """The supremum over `z` of `⟨s, z⟩ − ⟨w, φ(z)⟩`, for weights `w ≥ 0`: `value` on `domain`.

    It is attained at `best`, where `⟨w, φ⟩` has the `gradient` `s`. Without a gradient, the
    argument rests on the inequality `bound`. `why` is a sentence, in which `{z}` is the variable.
    """

    why: str
    value: Expression = field(default_factory=Expression)
    domain: list[Condition] = field(default_factory=list)
    best: Expression | None = None
    gradient: Expression | None = None
    bound: Condition | None = None


@dataclass
class Rule:
    """`formula` takes an expression for each of the CVXPY expressions in `args`.

    `conjugate(w, *slopes, *args)` is missing where there is no closed form. `build` makes the atom
    again in CVXPY, from its arguments and a function that fixes the parameters of a constant.
    """

    args: list[Any]
    formula: Callable[..., Expression]
    build: Callable[..., Any]
    conjugate: Callable[..., Conjugate] | None = None
    domain: Callable[..., list[Condition]] = lambda *args: []
    # Whether it has the same value at the transpose, up to transposing that value.
    even: bool = False
    # Whether its argument is a symmetric matrix.
    spectral: bool = False
    # Whether the slope is a smooth function of the point, more than the point is of the slope.
    flat: bool = False
    # Whether CVXPY takes it only if its first argument is known not to be negative.
    nonnegative: bool = False
    # Constants inside it that weigh its entries, as `w` does.
    weights: list[Expression] = field(default_factory=list)
    # Whether the conjugate's formula is useless where a weight is zero.
    steep: bool = False
    # `Q`, if it is `zᵀQz`.
    form: Expression | None = None


def semidefinite(matrix: Expression) -> Condition:
    return at_most(0, call("least_eigenvalue", matrix, shape=()))
