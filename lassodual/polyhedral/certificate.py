"""Write an exact optimum, and optionally all solutions, in the format that the checker reads."""

import base64
import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import chain, islice
from os import PathLike
from typing import Any

import numpy as np
from flint import fmpq

from lassodual.arithmetic.surds import Surd
from lassodual.certify import checker
from lassodual.certify.optimality import Confirmed, nonzeros
from lassodual.data.design import Design
from lassodual.data.inputs import Constant
from lassodual.lasso_data import Lasso
from lassodual.saving import replacing

# A matrix with more entries than this has its columns packed, where at least this share is nonzero.
MOST_SPELLED, PACKED_SHARE = 10_000, 1 / 3
TOKENS_AT_ONCE = 64
# The entries of a solution share a few long denominators.
_denominator = lru_cache(32)(str)


def written(number: Any) -> Any:
    """A number, or a list or dict of them, for JSON. Python refuses to print long integers."""
    if isinstance(number, float):
        return float(number)
    if isinstance(number, dict):
        return {str(key): written(entry) for key, entry in number.items()}
    if isinstance(number, list | tuple | np.ndarray):
        return [written(entry) for entry in number]
    if isinstance(number, Surd):
        return written([number.a, number.b])
    if isinstance(number, Fraction):
        return str(fmpq(number.numerator, number.denominator))
    if isinstance(number, fmpq) and number.q != 1:
        return f"{number.p}/{_denominator(number.q)}"
    if isinstance(number, checker.Real):
        return f"{number.a}/{_denominator(number.d)}"
    return None if number is None else str(number)


def _data(data: Constant | None) -> Any:
    return None if data is None else written(data.value if data.exact is None else data.exact)


def _column(design: Design, j: int) -> Any:
    if design.exact is None and design.values.size > MOST_SPELLED:
        A = design.values
        count = A.indptr[j + 1] - A.indptr[j] if design.sparse else np.count_nonzero(A[:, j])
        if count >= PACKED_SHARE * design.shape[0]:
            column = A[:, [j]].toarray() if design.sparse else A[:, j]
            return base64.b64encode(column.astype("<f8").tobytes()).decode()
    rows, entries = nonzeros(design, j)
    return written(dict(zip(rows, entries, strict=True)))


def _instance(lasso: Lasso) -> dict[str, Any]:
    numbers = ("y", "alpha", "weights", "l2", "sample_weight", "gain")
    return {
        "loss": "sqrt" if lasso.sqrt else "squared",
        "columns": [_column(lasso.design, j) for j in range(lasso.design.shape[1])],
        **{name: _data(getattr(lasso, name)) for name in numbers},
        "positive": lasso.positive,
        "intercept": lasso.intercept,
    }


def _all_solutions(found: Confirmed, x: list[Any]) -> dict[str, Any] | None:
    if found.witnesses is None:
        return None
    (ends, signs, unique), columns = found.ranges, range(len(x))
    kernel, rays, extremes = found.witnesses

    def end(j: int, side: int) -> Any:
        own = ends.get((j, side), 0)
        return x[j] if own is found.point.x.get(j, 0) else written(own)

    return {
        "unique": unique,
        "support": list(signs),
        "signs": [signs.get(j, 0) for j in columns],
        "x_lower": [end(j, -1) for j in columns],
        "x_upper": [end(j, 1) for j in columns],
        "kernel": written(kernel),
        "rays": written(rays),
        "extremes": [
            each._asdict() | {"move": written(each.move), "multipliers": written(each.multipliers)}
            for each in extremes
        ],
    }


@dataclass(frozen=True, repr=False, eq=False)
class Certificate:
    """An instance with the proof of its solution. `check_certificate` confirms it."""

    found: Confirmed

    def _content(self) -> dict[str, Any]:
        """The certificate in the earliest version of the format that holds it."""
        found, instance = self.found, _instance(self.found.lasso)
        x, intercept, p, sigma = found.point
        spread = [written(x.get(j, 0)) for j in range(len(instance["columns"]))]
        packed = any(isinstance(column, str) for column in instance["columns"])
        if packed or found.lasso.offset.fractions():
            instance["offset"] = _data(found.lasso.offset)
        return {
            "format": checker.FORMAT,
            "version": 2 if "offset" in instance else 1,
            "instance": instance,
            "radicand": written(sigma.q) if isinstance(sigma, Surd) else None,
            "solution": {
                "value": written(found.value),
                "x": spread,
                "intercept": written(intercept),
                "p": written(p),
                "sigma": written(sigma),
            },
            "all_solutions": _all_solutions(found, spread),
        }

    def to_dict(self) -> dict[str, Any]:
        content = self._content()
        return content | {"sha256": checker.digest(content)}

    def _pieces(self) -> Iterator[bytes]:
        """The file's text, which is hashed on the way. One long string would be copied often."""
        tokens = json.JSONEncoder(sort_keys=True).iterencode(self._content())
        digest, held = hashlib.sha256(), b""
        while piece := "".join(islice(tokens, TOKENS_AT_ONCE)).encode():
            digest.update(piece)
            yield held
            held = piece
        yield held[:-1] + f', "sha256": "{digest.hexdigest()}"}}'.encode()

    def to_json(self) -> str:
        return b"".join(self._pieces()).decode()

    def save(self, path: str | PathLike[str]) -> None:
        with replacing(path) as file:
            file.writelines(chain(self._pieces(), [b"\n"]))

    def __repr__(self) -> str:
        rows, cols = self.found.lasso.design.shape
        claim = "one solution" if self.found.witnesses is None else "all solutions"
        return f"<Certificate for {claim} of a {rows} × {cols} problem>"
