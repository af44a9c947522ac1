"""The mathematics, as statements that run on numbers.

`TRUE[18]` and `FALSE["nonexpansive"]` print their text, and are called with any of their numbers.
"""

from typing import Any

from lassodual.errors import InputError
from lassodual.statements import calculus, false, lasso, losses  # noqa: F401 (they register)
from lassodual.statements.base import FALSE, TRUE, Comparison, Outcome, Statement

__all__ = ["FALSE", "TRUE", "Comparison", "Outcome", "Statement", "run"]


def run(key: int | str, /, **numbers: Any) -> Outcome:
    """Run a true statement, by number, or a false claim, by name."""
    if not isinstance(key, int | str):
        raise InputError(f"Expected a statement's number or a false claim's name, but got {key!r}.")
    return (FALSE if isinstance(key, str) else TRUE)[key](**numbers)
