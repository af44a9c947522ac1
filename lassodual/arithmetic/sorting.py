"""Batcher's sorting network as linear inequalities: about `n·log²n/4` comparisons for `n` entries.

A comparison takes wires `a`, `b` to `high ≥ max(a, b)` and `low ≥ a + b − high`. That never lowers
a sum of the k largest wires, and true comparisons change none.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array, vstack

from lassodual import memory
from lassodual.data.inputs import Array, Indices

# The inequalities, their copy in CVXPY and the wires take about this much for each comparison.
BYTES_PER_COMPARISON = 400


class Network(NamedTuple):
    """The inputs are the first wires, and `inequalities @ wires ≥ 0`. The `outputs` never rise.

    Each layer has the wires `a`, `b`, `high` and `low` of its comparisons.
    """

    layers: list[Indices]
    outputs: Indices
    inequalities: Any

    def wires(self, v: Array) -> Array:
        """What true comparisons put on each wire."""
        wires = np.resize(v, self.inequalities.shape[1])
        for a, b, high, low in self.layers:
            wires[high], wires[low] = np.maximum(wires[a], wires[b]), np.minimum(wires[a], wires[b])
        return wires


def _exchanges(size: int) -> Iterator[tuple[Indices, Indices]]:
    """The places that each layer of the merge exchange compares."""
    places, powers = np.arange(size), 2 ** np.arange((size - 1).bit_length())[::-1]
    for p in powers:
        for distance, bit in [(p, 0), *((q - p, p) for q in powers[powers > p])]:
            first = np.flatnonzero((places & p == bit) & (places + distance < size))
            yield first, first + distance


def network(size: int) -> Network:
    comparisons = size * size.bit_length() ** 2 // 4
    memory.require(BYTES_PER_COMPARISON * comparisons, f"Sorting {size} entries in CVXPY")
    current, width, layers = np.arange(size), size, []
    for first, second in _exchanges(size):
        high, low = width + np.arange(2 * len(first)).reshape(2, -1)
        layers.append(np.array([current[first], current[second], high, low]))
        current[first], current[second], width = high, low, width + 2 * len(first)

    def differences(more: Indices, less: Indices) -> Any:
        rows, signs = np.tile(np.arange(len(more)), 2), np.repeat([1.0, -1.0], len(more))
        return coo_array((signs, (rows, np.append(more, less))), (len(more), width))

    a, b, high, low = np.hstack(layers)
    above = differences(high, a)
    rows = above, differences(high, b), above + differences(low, b)
    return Network(layers, current, vstack([*rows, differences(current[:-1], current[1:])]).tocsc())
