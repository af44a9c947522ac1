"""A sum of functions of separate blocks, whose conjugate is taken block by block."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from lassodual.arithmetic.floats import Floats
from lassodual.arithmetic.primitives import Algebra, Condition, Value
from lassodual.arithmetic.structures import partition
from lassodual.data.inputs import Array
from lassodual.errors import InputError
from lassodual.functions.base import Function, require


@dataclass(frozen=True, eq=False)
class Separable(Function):
    """`Σ f_k(v_k)`. `blocks` holds sizes or lists of indices; by default, the parts' own sizes."""

    parts: Any
    blocks: Any = None

    def __post_init__(self) -> None:
        if not isinstance(self.parts, list | tuple) or not self.parts:
            raise InputError(f"parts must be a list of functions, but is {self.parts!r}.")
        for part in self.parts:
            require(part, Function, "Each part")
        own = [part.size for part in self.parts]
        if self.blocks is None and None in own:
            raise InputError(f"Part {own.index(None)} takes any length. Pass blocks, as in [2, 3].")
        blocks = partition(own if self.blocks is None else self.blocks, "blocks")
        sizes = blocks.sizes.tolist()
        if len(own) != len(sizes) or any(
            a not in (None, b) for a, b in zip(own, sizes, strict=True)
        ):
            raise InputError(
                f"The shapes do not match: the parts take {own} entries, where None is any "
                f"number, but the blocks have {sizes}."
            )
        self._set(parts=tuple(self.parts), blocks=blocks)

    @property
    def size(self) -> int:
        return len(self.blocks.order)

    def _pieces(self, ops: Algebra, v: Value) -> Iterator[tuple[Function, Value]]:
        return zip(self.parts, (ops.take(v, block) for block in self.blocks.blocks), strict=True)

    def _joined(self, pieces: list[Array]) -> Array:
        joined = np.empty(self.size)
        joined[self.blocks.order] = np.concatenate(pieces)
        return joined

    def formula(self, ops: Algebra, v: Value) -> Value:
        return reduce(add, (part.formula(ops, piece) for part, piece in self._pieces(ops, v)))

    def domain(self, ops: Algebra, v: Value) -> list[Condition]:
        return [each for part, piece in self._pieces(ops, v) for each in part.domain(ops, piece)]

    def conjugate(self) -> Function:
        return Separable([part.conjugate() for part in self.parts], self.blocks)

    def subgradient(self, v: Array) -> Array:
        return self._joined([part.subgradient(piece) for part, piece in self._pieces(Floats(), v)])

    def clip(self, v: Array) -> Array:
        return self._joined([part.clip(piece) for part, piece in self._pieces(Floats(), v)])
