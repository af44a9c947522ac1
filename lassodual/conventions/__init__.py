"""What each popular solver minimises, and the way between its arguments and ours."""

from lassodual.conventions.calls import calls
from lassodual.conventions.converting import arguments, model
from lassodual.conventions.table import TABLE, Convention, get, names

__all__ = ["TABLE", "Convention", "arguments", "calls", "get", "model", "names"]
