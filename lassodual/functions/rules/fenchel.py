"""The sum of two functions of one variable, as a model."""

from typing import TYPE_CHECKING

import numpy as np

from lassodual.errors import InputError
from lassodual.functions.base import Function, require

if TYPE_CHECKING:
    from lassodual.model import Model


def fenchel(f: Function, g: Function, size: int | None = None) -> "Model":
    """`minimise f(x) + g(x)`. Its `dual(sign=-1)` is Fenchel's: `maximise −f*(u) − g*(−u)`."""
    from scipy.sparse import eye_array

    from lassodual.model import Model

    require(f, Function, "f")
    require(g, Function, "g")
    size = (f.size or g.size) if size is None else size
    if not isinstance(size, int | np.integer) or size < 1:
        raise InputError(f"size must be the length of x, but is {size!r}. Pass size=3, say.")
    return Model(f, eye_array(size, format="csc"), g)
