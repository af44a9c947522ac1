"""NumPy, Matrix Market and LIBSVM files, each through its library."""

import io
import pickle
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import BadZipFile

import numpy as np

from lassodual.errors import InputError
from lassodual.files.names import listing

MATRIX_KEYS, RESPONSE_KEYS = ("a", "x", "data"), ("y", "b", "target")
# A label and then `index:value`. Public LIBSVM files have any suffix, or none.
LIBSVM_LINE = re.compile(r"^ *[-+.\deE]+[ \t]+(qid:\d+[ \t]+)?\d+:[-+.\deE]+(\s|$)", re.M)
# The banner, any comments, and the line of sizes.
MARKET_HEAD = re.compile(r"\s*(%%.*)\n(?:[ \t]*(?:%.*)?\n)*.*")
DAMAGED = (ValueError, EOFError, OverflowError, BadZipFile, zlib.error, TokenError, KeyError)


@contextmanager
def _reading(kind: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (*DAMAGED, pickle.UnpicklingError) as error:
        # NumPy's own message advises loading the pickle.
        if re.search("pickle|Python objects", str(error)):
            raise InputError(
                "this is a pickle, or not a NumPy file of numbers. A pickle could run code, so "
                "none is loaded. Save a plain array of floats with numpy.save."
            ) from None
        raise InputError(f"this is not a valid {kind} file: {error}") from None


def _pick(keys: list[str], usual: tuple[str, ...]) -> str | None:
    found = [key for key in keys if key.lower() in usual]
    if len(found) > 1:
        raise InputError(f"the arrays {listing(found)} could play the same part. Keep one.")
    return found[0] if found else None


def read_numpy(path: Path, notes: list[str], target: str | None = None) -> tuple[Any, Any]:
    """The matrix, and `y` if the file is an archive with an array named `target`, or y."""
    with _reading("NumPy"):
        # Mapping checks the stated shape against the file's size before memory is taken.
        stored = np.load(path, allow_pickle=False, mmap_mode="r")
        if isinstance(stored, np.ndarray):
            return stored, None
        with stored:
            keys = list(stored)
            if {"format", "shape", "data"} <= set(keys):
                from scipy.sparse import load_npz

                matrix = load_npz(path)
                if hasattr(matrix, "check_format"):
                    matrix.check_format()
                return matrix, None
            if len(keys) == 1:
                return stored[keys[0]], None
            y = _pick(keys, RESPONSE_KEYS if target is None else (target.lower(),))
            others = [key for key in keys if key != y]
            A = others[0] if len(others) == 1 else _pick(others, MATRIX_KEYS)
            if A is None:
                raise InputError(f"expected arrays named A and y, but found {listing(keys)}.")
            notes += [f"the array {key!r} is not used" for key in others if key != A]
            return stored[A], None if y is None else stored[y]


def read_matrix_market(text: str) -> Any:
    from scipy.io import mmread

    # SciPy stops at the first strange character of an entry, and would read 1,5 as 1.
    if head := MARKET_HEAD.match(text):
        kind = head[1].lower()
        value = r"[-+]?\d+" if "integer" in kind else r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
        cells = [r"\d+"] * 2 * ("coordinate" in kind) + [value] * ("pattern" not in kind)
        entry = r"[ \t]+".join(cells)
        if stray := re.compile(rf"(?m)^(?![ \t]*({entry})?[ \t]*$).+").search(text, head.end()):
            line = text.count("\n", 0, stray.start()) + 1
            raise InputError(
                f"line {line} is {stray[0]!r:.60}, but an entry is {len(cells)} plain real "
                "numbers, of the kind that the first line states. Correct it."
            )
    with _reading("Matrix Market"):
        return mmread(io.BytesIO(text.lstrip().encode() + b"\n"))


def read_libsvm(text: str) -> tuple[Any, Any, int]:
    """The matrix, the labels, and the index of the first column: 0 if the file uses it, else 1."""
    from sklearn.datasets import load_svmlight_file

    with _reading("LIBSVM"):
        A, y = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
    return (A, y, 0) if (A.indices == 0).any() else (A[:, 1:], y, 1)
