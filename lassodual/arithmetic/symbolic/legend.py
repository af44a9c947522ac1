"""What the constants of a formula stand for."""

from typing import Any

import numpy as np

from lassodual.arithmetic.structures import Form, Partition
from lassodual.arithmetic.symbolic.expression import Call, Symbol, atoms
from lassodual.arithmetic.symbolic.printing import prose, write
from lassodual.arithmetic.symbolic.templates import NOTES
from lassodual.arithmetic.symbolic.text import Text, fill, join, number

# A longer vector is shown by its first entries and its last.
SHOWN_ENTRIES, LEADING = 6, 3


def notation(formulas: Any) -> list[Text]:
    """A sentence on each unusual function in them."""
    used = dict.fromkeys(atom.primitive for atom in atoms(formulas) if isinstance(atom, Call))
    return [prose(NOTES[primitive]) for primitive in used if primitive in NOTES]


def size(symbol: Symbol, shape: tuple[int, ...]) -> Text:
    sizes = join(" × ", [Text(str(each), str(each)) for each in shape])
    forms = ['{a}" is a number"', '{a}" has "{b}" entries"', '{a}" is "{b}']
    symmetric = '" and symmetric"' if symbol.symmetric else ""
    return write(forms[min(len(shape), 2)] + symmetric, a=symbol, b=sizes)


def describe(symbol: Symbol) -> Text:
    """What a constant stands for."""
    data = symbol.data.data if isinstance(symbol.data, Form) else symbol.data
    if isinstance(data, Partition):
        return write('{a}" has "{b}" groups"', a=symbol, b=number(len(data.sizes)))
    values = data if isinstance(data, np.ndarray) else data.value
    if symbol.shape[1:] or np.ndim(values) >= 2:
        return size(symbol, symbol.shape if symbol.shape[1:] else values.shape)
    entries = np.ravel(values)
    kept = entries if len(entries) <= SHOWN_ENTRIES else entries[np.r_[:LEADING, -1]]
    shown = [number(entry) for entry in kept.tolist()]
    if len(kept) < len(entries):
        # In a set, dots would promise that nothing is skipped.
        if values is data and (np.diff(entries) != 1).any():
            return write('{a}" has "{b}" indices"', a=symbol, b=number(len(entries)))
        shown.insert(LEADING, fill("…"))
    template = "{a} = {{{b}}}" if values is data else "{a} = ({b})"
    return write(template if np.ndim(values) else "{a} = {b}", a=symbol, b=join(", ", shown))
