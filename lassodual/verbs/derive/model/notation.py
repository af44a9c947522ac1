"""The user's choice of symbols."""

from collections.abc import Mapping
from typing import Any

from lassodual.arithmetic.symbolic.text import GREEK, Text, name
from lassodual.errors import InputError

MAIN_ROLES = ("A", "x", "alpha", "p")
ROLES = (*MAIN_ROLES, "y", "z", "b", "Lambda")
PRESETS = {"textbook": "A, x, alpha, p", "statistics": "X, beta, lambda, u"}


def notation(symbols: Any) -> dict[str, Text]:
    """The name of each role that `symbols` gives one."""
    given = symbols
    if isinstance(symbols, str):
        listed = PRESETS.get(symbols, symbols)
        symbols = listed.split("," if "," in listed else None)
        if all("=" in each for each in symbols):
            symbols = dict(each.split("=", 1) for each in symbols)
    if isinstance(symbols, list | tuple) and len(symbols) == len(MAIN_ROLES):
        symbols = dict(zip(MAIN_ROLES, symbols, strict=True))
    if not isinstance(symbols, Mapping | None):
        raise InputError(
            f"symbols must be {', '.join(PRESETS)}, four names for A, x, alpha and p as in "
            f"'X,beta,lambda,u', or some roles as in 'p=theta,y=b', but is {given!r}."
        )
    spellings = {spelling: role for role in ROLES for spelling in (role, GREEK.get(role, role))}
    names: dict[str, Text] = {}
    for key, chosen in (symbols or {}).items():
        if (role := spellings.get(str(key).strip())) is None:
            raise InputError(f"There is no symbol {key!r} to rename. Choose {', '.join(ROLES)}.")
        if (text := name(chosen)) in names.values():
            raise InputError(f"Two symbols are both named {text.plain!r}. Give each its own name.")
        names[role] = text
    return names
