"""One or more of each function, and random compositions of them by the rules."""

from fractions import Fraction

import numpy as np
from scipy.sparse import csr_array

from lassodual import functions as F

SIZE = 4
_rng = np.random.default_rng(5)
ROOT = _rng.integers(-3, 4, (SIZE, SIZE)).astype(float)
Q = ROOT @ ROOT.T + np.eye(SIZE)
LAPLACIAN = np.diag([1.0, 2, 2, 1]) - np.eye(SIZE, k=1) - np.eye(SIZE, k=-1)
SIMPLEX = np.vstack([-np.eye(SIZE), np.ones(SIZE)])
Y, WEIGHTS, WITH_ZERO = [0.7, -1.2, 0.1, 2.0], [0.3, 1, 2, 0.7], [0.3, 0, 2, Fraction(1, 3)]

NORMS = {
    "l1": F.L1(),
    "l1 weighted": F.L1(WEIGHTS),
    "l2": F.L2(),
    "linf": F.LInf(),
    "l1 as lp": F.Lp(1),
    "l3": F.Lp(3),
    "l1.1": F.Lp(1.1),
    "l pi": F.Lp(np.pi),
    "weighted l2": F.WeightedNorm(F.L2(), WEIGHTS),
    "groups": F.GroupNorm([2, 2]),
    "uneven groups": F.GroupNorm([[3, 0], [2], [1]], [1.5, 0.2, 1]),
    "largest group": F.DualGroupNorm([1, 3], [2, 0.5]),
    "sorted": F.SortedL1([3, 2, 2, 0]),
    "root of weighted squares": F.WeightedL2(WEIGHTS),
    "largest sorted": F.DualSortedL1([2, 1, 0.5, 0.5]),
    "root of divided squares": F.DualWeightedL2(WEIGHTS),
    "trace": F.TraceNorm((2, 2)),
    "operator": F.OperatorNorm((1, 4)),
}
# These are proved in balls everywhere in their domains, and can clip any point into them.
PROVED = NORMS | {
    "l1 positive": F.L1(WITH_ZERO, positive=True),
    "linf with a zero weight": F.LInf(WITH_ZERO),
    "a free group": F.GroupNorm([1, 2, 1], [1, 0, 2]),
    "positive groups": F.GroupNorm([1, 2, 1], [1, 0, 2], positive=True),
    "positive sorted": F.SortedL1([3, 1, 1, 0.5], positive=True),
    "root with a zero weight": F.WeightedL2(WITH_ZERO),
    "group net": F.ElasticNet(0.4, 0.3, F.GroupNorm([1, 3], [0, 2])),
    "sorted net": F.ElasticNet(0.4, 0.3, F.SortedL1([3, 2, 2, 0])),
    "poisson": F.PoissonDeviance([0, 3, 0.5, 7]),
    "squared": F.SquaredNorm(),
    "squared weighted": F.SquaredNorm(WITH_ZERO),
    "squared l1": F.Squared(F.L1()),
    "l3 to the power 2": F.Lp(3) ** 2,
    "quadratic": F.Quadratic(Q),
    "sparse quadratic": F.Quadratic(csr_array(Q)),
    "elastic net": F.ElasticNet(0.4, 0.3, F.L1(WITH_ZERO)),
    "huber": F.Huber(Fraction(7, 10)),
    "logistic": F.Logistic(),
    "exp": F.Exp(),
    "hinge": F.Hinge(),
    "quantile": F.Quantile(0.1),
    "zero": F.Zero(),
    "ball": F.Ball(F.L2(), 0.3),
    "cube": F.Ball(F.LInf(WEIGHTS), Fraction(1, 10)),
    "box": F.Box(Fraction(-1, 10), Fraction(1, 3)),
    "open box": F.Box([0.5, -np.inf, -2, -np.inf], [1, -0.5, np.inf, np.inf]),
    "orthant": F.Orthant(),
    "point": F.Point(Y),
    "scale": 3 * F.Logistic(),
    "shift": F.Shift(F.Quantile(0.75), Y),
    "tilt": F.Tilt(F.Huber(), Y),
    "constant": F.Exp() - 2,
    "labels": F.Stretch(F.Hinge(), [1, -1, -1, 1]),
    "separable": F.Separable([F.L2(), F.Exp(), F.Box(0, 1)], [[0, 3], [2], [1]]),
}
UNENCLOSED = {
    "log-sum-exp": F.LogSumExp((2, 2), [0.3, 2]),
    "singular quadratic": F.Quadratic(LAPLACIAN),
    "singular sparse quadratic": F.Quadratic(csr_array(LAPLACIAN)),
    "simplex": F.Polyhedron(SIMPLEX, [1, 1, 1, 1, 2]),
    "sparse cone": F.Polyhedron(csr_array(SIMPLEX[1:]), [0, 0.5, 0, 1]),
}
OF_PROBLEMS = {
    "barrier": F.NegativeLog(),
    "cube of sizes": F.Power(3),
    "root": F.Power(0.5),
    "largest entries": F.SumLargest(2.5),
    "log det": F.NegativeLogDet(2),
    "largest eigenvalue": F.LargestEigenvalue(2),
}
EXAMPLES = PROVED | UNENCLOSED | OF_PROBLEMS


def composition(seed, depth=3, leaves=PROVED):
    """A function of SIZE entries, made by `depth` random rules."""
    rng = np.random.default_rng(seed)
    f = list(leaves.values())[rng.integers(len(leaves))]
    for _ in range(depth):
        by, factor = rng.standard_normal(SIZE), rng.uniform(0.3, 3)
        f = [
            F.Scale(factor, f),
            F.Shift(f, by),
            F.Tilt(f, by),
            f + by[0],
            F.Stretch(f, by + np.sign(by) / 2),
            f.conjugate(),
        ][rng.integers(6)]
    return f


class Poisson(F.Function):
    """A user's function, `Σ exp v_i`, whose conjugate is off by `mistake`."""

    def __init__(self, mistake=0.0):
        self.mistake = mistake

    def formula(self, ops, v):
        return ops.sum(ops.exp(v))

    def conjugate(self):
        return F.Entropy() + self.mistake

    def subgradient(self, v):
        return np.exp(v)
