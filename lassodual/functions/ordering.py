"""Put a function's labelled data in the order of the rows or the columns of `A`."""

from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np

from lassodual.data.inputs import Constant
from lassodual.data.labels import matching
from lassodual.functions.base import Function


def in_order(f: Any, labels: Any, per: str) -> Any:
    """`f`, with each vector that came as a pandas series matched to `labels`, as `aligned` does."""
    if labels is None:
        return f
    if isinstance(f, Constant):
        places = matching(f.labels, labels, f.name or "A function's data", per)
        return f if places is None else f.take(np.asarray(places))
    if not (isinstance(f, Function) and is_dataclass(f)):
        return f
    parts = {field.name: getattr(f, field.name) for field in fields(f) if field.init}
    ordered = {name: in_order(part, labels, per) for name, part in parts.items()}
    return f if all(ordered[name] is parts[name] for name in parts) else replace(f, **ordered)
