"""NumPy, MATLAB and LIBSVM files, each through its library."""

import io
import pickle
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import BadZipFile

import numpy as np

from lassodual import memory
from lassodual.data.loading import VECTORS_KEPT
from lassodual.errors import InputError
from lassodual.files.names import listing
from lassodual.files.text import COMPRESSORS, suffix_of, unpacked

MATRIX_KEYS, RESPONSE_KEYS = ("a", "x", "data"), ("y", "b", "target")
# A label and then `index:value`. Public LIBSVM files have any suffix, or none.
LIBSVM_LINE = re.compile(r"^ *[-+.\deE]+[ \t]+(qid:\d+[ \t]+)?\d+:[-+.\deE]+(\s|$)", re.M)
DAMAGED = (ValueError, EOFError, OverflowError, BadZipFile, zlib.error, TokenError, KeyError)


@contextmanager
def reading(kind: str) -> Iterator[None]:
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


def _parts(stored: Mapping[str, Any], notes: list[str], target: str | None) -> tuple[Any, Any]:
    """The matrix among named arrays, and the array named `target`, or y, if there is one."""
    keys = list(stored)
    if len(keys) == 1:
        return stored[keys[0]], None
    y = _pick(keys, RESPONSE_KEYS if target is None else (target.lower(),))
    others = [key for key in keys if key != y]
    A = others[0] if len(others) == 1 else _pick(others, MATRIX_KEYS)
    if A is None:
        raise InputError(f"expected arrays named A and y, but found {listing(keys) or 'none'}.")
    notes += [f"the array {key!r} is not used" for key in others if key != A]
    return stored[A], None if y is None else stored[y]


def _read_numpy(path: Path, notes: list[str], target: str | None) -> tuple[Any, Any]:
    source = unpacked(path) if path.suffix.lower() in COMPRESSORS else path
    with reading("NumPy"):
        # Mapping checks the stated shape against the file's size before memory is taken.
        stored = np.load(source, allow_pickle=False, mmap_mode="r" if source is path else None)
        if isinstance(stored, np.ndarray):
            return stored, None
        with stored:
            if not {"format", "shape", "data"} <= set(stored):
                return _parts(stored, notes, target)
        from scipy.sparse import load_npz

        return load_npz(source if source is path else unpacked(path)), None


def _read_matlab(path: Path, notes: list[str], target: str | None) -> tuple[Any, Any]:
    from scipy.io import loadmat

    with unpacked(path) as file:
        try:
            stored = loadmat(file, spmatrix=False)
        except NotImplementedError:
            raise InputError("MATLAB's version 7.3 is not read. Save it with -v7.") from None
        # On a damaged file, SciPy raises errors of many kinds.
        except Exception as error:
            raise InputError(f"this is not a valid MATLAB file: {error}") from None
    A, y = _parts({key: stored[key] for key in stored if key[:2] != "__"}, notes, target)
    if any(part is not None and part.dtype.kind in "OV" for part in (A, y)):
        raise InputError("a struct or a cell array is not read. Save plain matrices A and y.")
    if y is not None:
        # MATLAB has no vectors, and either a row or a column stands for one.
        y = np.char.strip(y) if y.dtype.kind == "U" else dense(y)
        y = y.ravel() if 1 in y.shape and (A.shape[0] > 1 or y.size == 1) else y
    return A, y


def read_arrays(path: Path, notes: list[str], target: str | None = None) -> tuple[Any, Any]:
    """The matrix in a NumPy or MATLAB file, and `y` if it has an array named `target`, or y."""
    return (_read_matlab if suffix_of(path) == ".mat" else _read_numpy)(path, notes, target)


def by_column(matrix: Any) -> Any:
    """A sparse matrix from a file, checked, in the format that lets columns be picked."""
    memory.require(8 * VECTORS_KEPT * sum(matrix.shape), f"A matrix of shape {matrix.shape}")
    with reading("sparse matrix"):
        if hasattr(matrix, "check_format"):
            matrix.check_format()
        return matrix.tocsc()


def dense(matrix: Any) -> Any:
    if isinstance(matrix, np.ndarray):
        return matrix
    memory.require(8 * np.prod(matrix.shape, dtype=float), f"An array of shape {matrix.shape}")
    return (by_column(matrix) if matrix.ndim == 2 else matrix).toarray()


def read_libsvm(text: str) -> tuple[Any, Any, int]:
    """The matrix, the labels, and the index of the first column: 0 if the file uses it, else 1."""
    from sklearn.datasets import load_svmlight_file

    with reading("LIBSVM"):
        A, y = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
    return (A, y, 0) if (A.indices == 0).any() else (A[:, 1:], y, 1)
