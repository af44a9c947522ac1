"""The losses of `regression`. A new one is a file here, and the line below that imports it."""

from typing import Any

from lassodual.errors import InputError
from lassodual.losses.base import Loss
from lassodual.losses.huber import Huber as Huber
from lassodual.losses.logistic import Logistic as Logistic
from lassodual.losses.multinomial import Multinomial as Multinomial
from lassodual.losses.poisson import Poisson as Poisson
from lassodual.losses.quantile import Quantile as Quantile
from lassodual.losses.square_root import SquareRoot as SquareRoot
from lassodual.losses.squared import Squared as Squared
from lassodual.losses.squared_hinge import SquaredHinge as SquaredHinge

BY_NAME: dict[str, type[Loss]] = {
    kind.name: kind
    for kind in sorted(Loss.__subclasses__(), key=lambda kind: (not kind.quadratic, kind.name))
}


def named(loss: Any) -> Loss:
    """A loss, or its name for one with the default parameters."""
    if isinstance(loss, Loss):
        return loss
    if not (isinstance(loss, str) and loss in BY_NAME):
        raise InputError(
            f"loss must be one of {', '.join(BY_NAME)}, or from lassodual.losses as in "
            f"Huber(1.5), but is {loss!r}."
        )
    return BY_NAME[loss]()
