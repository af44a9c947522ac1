"""The optimum, enclosed by weak duality in plain fractions, with none of the library's bounds."""

import math
from fractions import Fraction

import numpy as np

import lassodual as ld
from lassodual.catalog import regression

rational = np.frompyfunc(Fraction, 1, 1)
PRECISION = 10**90


def root(square):
    """Fractions just below and above a square root."""
    scale = square.denominator * PRECISION
    floor = math.isqrt(square.numerator * square.denominator * PRECISION**2)
    low = Fraction(floor, scale)
    return low, low if low * low == square else Fraction(floor + 1, scale)


class Problem:
    def __init__(self, loss, A, y, alpha, **keywords):
        self.model = regression(A, y, alpha, loss, **keywords)
        self.A = rational(A.toarray() if hasattr(A, "toarray") else np.asarray(A))
        self.y, self.sqrt = rational(np.asarray(y)), loss == "sqrt"
        rows, cols = self.A.shape
        self.limits = Fraction(alpha) * rational(np.asarray(keywords.get("weights", [1.0] * cols)))
        self.s = rational(np.asarray(keywords.get("sample_weight", [1.0] * rows)))
        self.l2 = Fraction(keywords.get("l2", 0))
        self.positive, self.intercept = keywords.get("positive"), keywords.get("intercept")

    def primal(self, x, intercept=0):
        """Fractions around P(x)."""
        x = rational(np.asarray(x))
        assert not (self.positive and (x < 0).any())
        r = self.A[:, x != 0] @ x[x != 0] + Fraction(intercept) - self.y
        losses = root(r @ r) if self.sqrt else ((self.s * r) @ r / 2,) * 2
        return [loss + self.limits @ abs(x) + self.l2 * (x @ x) / 2 for loss in losses]

    def excess(self, p):
        v = p @ self.A
        return (v if self.positive else abs(v)) - self.limits

    def feasible(self, p):
        return (
            (self.l2 or (self.excess(p) <= 0).all())
            and not (self.intercept and p.sum())
            and not (self.sqrt and p @ p > 1)
            and not p[self.s == 0].any()
        )

    def dual(self, p):
        assert self.feasible(p)
        kept = self.s != 0
        value = self.y @ p - (0 if self.sqrt else (p[kept] / self.s[kept]) @ p[kept] / 2)
        return value - sum(e * e / (2 * self.l2) for e in self.excess(p) if e > 0)

    def _mended(self, p):
        """Rounded digits of an irrational p, put back on the equalities and inside the bounds."""
        tight = (self.limits == 0) & (abs(p @ self.A) <= abs(p) @ abs(self.A) / 10**60)
        done = []
        for column in [*self.A.T[tight], *[rational(np.ones(len(p)))] * bool(self.intercept)]:
            for earlier in done:
                column = column - earlier * (earlier @ column) / (earlier @ earlier)
            if column.any():
                done.append(column)
                p = p - column * (column @ p) / (column @ column)
        return p * (1 - Fraction(1, 10**40))

    def optimum(self):
        """Fractions around the optimum. `ld.exact` only proposes the points."""
        proposed = ld.exact(self.model, digits=80)
        p = rational(np.array(proposed.p))
        low = self.dual(p if self.feasible(p) else self._mended(p))
        high = self.primal(proposed.x, proposed.intercept)[1]
        assert 0 <= high - low <= low / 10**30
        return low, high

    def allowance(self, x, intercept=0.0):
        sizes = abs(self.A) @ abs(rational(x)) + abs(self.y) + abs(Fraction(intercept))
        square = (self.s * sizes) @ sizes / 2**100
        return root(square)[1] if self.sqrt else square / 2


def keywords_for(instance):
    """A seeded mix of the keywords that the instance's loss takes."""
    rng, (rows, cols) = np.random.default_rng(instance.seed), instance.A.shape
    offered = {"weights": rng.choice([0, 0.5, 1, 1, 3], cols), "positive": True, "intercept": True}
    if instance.loss == "squared":
        offered["l2"] = 10 ** rng.uniform(-6, 1)
        offered["sample_weight"] = np.r_[1, rng.choice([0, 0.3, 1, 2, 7], rows - 1)]
    return {name: value for name, value in offered.items() if rng.random() < 0.4}


def drawn(family, loss, seed, keywords=False):
    instance = ld.instances.draw(family, seed, loss)
    extra = keywords_for(instance) if keywords else {}
    return Problem(loss, instance.A, instance.y, instance.alpha, **extra)
