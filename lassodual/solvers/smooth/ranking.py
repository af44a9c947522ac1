"""Which scores are highest. Numba's own `partition` takes seconds to compile."""

import numpy as np

from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array, Indices


@kernel
def _ranked(values: Array, rank: int) -> tuple[float, int]:
    """The largest value for rank 1, and so on, and how many that equal it are within the rank."""
    rest, size, pivot = np.empty(len(values)), len(values), 0.0
    while size:
        # Of three values, the one on the side of the rank leaves the fewest.
        a, b, c = values[1_000_003 % size], values[15_485_863 % size], values[size // 2]
        pivot, above, level, kept = max(a, b, c) if 2 * rank < size else min(a, b, c), 0, 0, 0
        for i in range(size):
            above, level = above + (values[i] > pivot), level + (values[i] == pivot)
        if above < rank <= above + level:
            return pivot, rank - above
        sign, rank = (1.0, rank) if rank <= above else (-1.0, rank - above - level)
        for i in range(size):
            rest[np.uintp(kept)] = entry = values[i]
            kept += sign * entry > sign * pivot
        values, size = rest, kept
    return pivot, 0


@kernel
def highest(scores: Array, wanted: int) -> tuple[Indices, float]:
    """The rising places of that many scores, one at least, and the least of those scores."""
    (least, ties), places, count = _ranked(scores, wanted), np.empty(len(scores), np.intp), 0
    for place in range(len(scores)):
        if scores[place] >= least:
            places[count], tie = place, scores[place] == least
            count, ties = count + ((ties > 0) | (not tie)), ties - tie
    return places[:count], least
