"""Losses and penalties by name and parameters, as files, commands and campaigns state them."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from lassodual import losses, penalties
from lassodual.data.inputs import Array
from lassodual.errors import InputError

KINDS: dict[str, Mapping[str, type]] = {"loss": losses.BY_NAME, "penalty": penalties.BY_NAME}
# The false discovery rate of SLOPE's usual sequence, which is sortedl1's default too.
DISCOVERY_RATE = 0.1


def parameter_names(part: str, name: Any) -> list[str]:
    """What the loss or the penalty of that name takes. `part` is "loss" or "penalty"."""
    if not isinstance(name, str) or name not in KINDS[part]:
        raise InputError(f"There is no {part} {name!r}. Choose {', '.join(KINDS[part])}.")
    return [field.name for field in fields(KINDS[part][name]) if not field.kw_only]


# Each parameter, with the part and the name of a loss or a penalty that takes it.
PARAMETERS = {
    parameter: (part, name)
    for part, kinds in KINDS.items()
    for name in kinds
    for parameter in parameter_names(part, name)
}


def chosen(part: str, name: str, parameters: Mapping[str, Any]) -> Any:
    """The loss or the penalty with its own among `parameters`, or its name if there are none."""
    own = {key: parameters[key] for key in parameter_names(part, name) if key in parameters}
    return KINDS[part][name](**own) if own else name


def require_used(
    parameters: Iterable[str],
    loss_names: Iterable[str],
    penalty_names: Iterable[str],
    dash: str = "",
) -> None:
    """Refuse a parameter that none of them takes. `dash` stands before it in the message."""
    parts = [("loss", name) for name in loss_names] + [("penalty", name) for name in penalty_names]
    used = {parameter for part in parts for parameter in parameter_names(*part)}
    for parameter in sorted(set(parameters) - used):
        part, name = PARAMETERS[parameter]
        raise InputError(f"{dash}{parameter} is for {dash}{part} {name}. Give that, or omit it.")


def usual_sequence(count: int) -> Array:
    """SLOPE's sequence after Benjamini and Hochberg: `λ_j = Φ⁻¹(1 − q·j/(2·count))`."""
    from scipy.special import ndtri

    return np.asarray(-ndtri(DISCOVERY_RATE * np.arange(1, count + 1) / (2 * count)))
