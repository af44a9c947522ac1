"""The Euclidean norm, which is its own dual."""

from dataclasses import dataclass

from lassodual.arithmetic.floats import Floats
from lassodual.arithmetic.primitives import Algebra, Value
from lassodual.data.inputs import Array
from lassodual.functions.norm import Norm


@dataclass(frozen=True, eq=False)
class L2(Norm):
    """`‖v‖₂`."""

    def formula(self, ops: Algebra, v: Value) -> Value:
        return ops.norm(v, 2)

    def dual(self) -> Norm:
        return self

    def subgradient(self, v: Array) -> Array:
        return v / (self.formula(Floats(), v) or 1.0)
