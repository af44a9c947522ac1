"""What compiled code asks of a penalty on the working set, be it of blocks or of clusters."""

from lassodual.data.compiled import kernel
from lassodual.data.inputs import Array
from lassodual.solvers.smooth import blocks, clusters
from lassodual.solvers.smooth.face import Parts


@kernel
def value(norm: Parts, x: Array) -> float:
    return float(clusters.value(norm, x) if len(norm[3]) else blocks.value(norm, x))


@kernel
def metric(norm: Parts, diagonal: Array) -> Array:
    """The nearest curvatures, one for each entry, that its proximal step can take."""
    starts, means = norm[0], diagonal.copy()
    for g in range(len(starts) - 1):
        total = 0.0
        for j in range(starts[g], starts[g + 1]):
            total += diagonal[j]
        for j in range(starts[g], starts[g + 1]):
            means[j] = total / (starts[g + 1] - starts[g]) or 1.0
    return means


@kernel
def prox(norm: Parts, v: Array, metric: Array, step: float, out: Array) -> int:
    """Minimise `½Σ metric·(out − v)² + step·norm(out)`. Counts the parts that are not zero."""
    if len(norm[3]):
        return int(clusters.prox(norm, v, metric, step, out))
    return int(blocks.prox(norm, v, metric, step, out))


@kernel
def error(norm: Parts, x: Array, c: Array, scales: Array) -> float:
    """How far the correlations `c` are from a subgradient at `x`, in units of `scales`."""
    if len(norm[3]):
        return float(clusters.error(norm, x, c, scales))
    return float(blocks.error(norm, x, c, scales))
