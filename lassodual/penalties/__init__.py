"""The penalties of `regression`. A new one is a file here, and its name below."""

from dataclasses import fields
from typing import Any

from lassodual.errors import InputError
from lassodual.penalties.base import Penalty
from lassodual.penalties.group import Group
from lassodual.penalties.l1 import L1
from lassodual.penalties.multitask import MultiTask
from lassodual.penalties.slope import Slope

KINDS: tuple[type[Penalty], ...] = (L1, MultiTask, Group, Slope)
BY_NAME = {kind.name: kind for kind in KINDS}


def named(penalty: Any) -> Penalty:
    """A penalty, or the name of one that takes no data."""
    if isinstance(penalty, Penalty):
        return penalty
    kind = BY_NAME.get(penalty) if isinstance(penalty, str) else None
    if kind is None or any(not each.kw_only for each in fields(kind)):
        raise InputError(
            "penalty must be 'l1', 'multitask', or from lassodual.penalties as in Group(groups) "
            f"and Slope(sequence), but is {penalty!r}."
        )
    return kind()
