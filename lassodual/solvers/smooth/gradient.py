"""Accelerated proximal gradient steps on a quadratic model, which find the face of its minimum."""

from typing import Any

from lassodual.data.inputs import Array, Indices
from lassodual.solvers.products import Operator, times
from lassodual.solvers.smooth.face import Parts, metric_of

# A step may be this much longer than its curvature allows, and the next tries to be this much
# longer again. The curvature along the steps is often far below the Hessian's largest.
OVERSHOOT, BOLDER = 1.2, 1.1
# Within this factor of the goal, a Newton step is not worth its cost.
NEAR = 8.0
# These stand for a penalty's own kernels, in its compiled copy of `descend`.
prox: Any = None
error: Any = None


def descend(
    H: Operator,
    rows: Indices,
    norm: Parts,
    diagonal: Array,
    scales: Array,
    goal: float,
    at: tuple[Array, Array, Array],
    step: float,
    least: int,
    most: int,
) -> tuple[float, float]:
    """Move `x`, its step `d` and its correlations `c`, until no error passes `goal·scales`.

    Stops after `most` steps, or after `least` if the face has stopped changing. The momentum
    restarts whenever it points uphill. Returns the steps' length, and the error that is left.
    """
    x, d, c = at
    size, start, metric = len(x), x.copy(), metric_of(norm, diagonal)
    y, at_y, v, new, image = x.copy(), c.copy(), x.copy(), x.copy(), x.copy()
    age = steady = parts = 0
    for taken in range(1, most + 1):
        for j in range(size):
            v[j] = y[j] + step * at_y[j] / metric[j]
        before, parts = parts, prox(norm, v, metric, step, new)
        for j in range(size):
            v[j] = new[j] - x[j]
        times(H, rows, v, image)
        length = curvature = turning = 0.0
        broken = far = 0
        for j in range(size):
            move = new[j] - y[j]
            length += metric[j] * move * move
            curvature += move * (at_y[j] - c[j] + image[j])
            turning += metric[j] * move * v[j]
            broken += abs(move) * metric[j] > step * goal * scales[j]
            far += abs(move) * metric[j] > NEAR * step * goal * scales[j]
        if step * curvature > OVERSHOOT * length:
            step = min(0.7 * step, max(length / curvature, step / 100))
            continue
        age, steady = 0 if turning < 0 else age + 1, steady + 1 if parts == before else 0
        momentum = age / (age + 3)
        for j in range(size):
            y[j], x[j] = new[j] + momentum * v[j], new[j]
            c[j] -= image[j]
            at_y[j] = c[j] - momentum * image[j]
        if not broken or (far and taken >= least and steady > 3 + taken // 10):
            break
        if step * curvature < 0.8 * length:
            step *= BOLDER
    for j in range(size):
        d[j] += x[j] - start[j]
    return step, error(norm, x, c, scales)
