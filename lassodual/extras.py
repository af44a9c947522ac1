"""Refuse early, with the remedy, when an optional dependency is missing."""

from importlib.util import find_spec

from lassodual.errors import InputError


def require_extra(extra: str, *modules: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(
            f"This needs the {extra} extra, and {missing[0]} is not installed. "
            f'In the folder that holds lassodual\'s pyproject.toml, run: pip install ".[{extra}]"'
        )
