"""The Lasso's optimality conditions written out in fractions, and small problems full of ties."""

from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np
from hypothesis import strategies as st

import lassodual as ld

fractions = np.frompyfunc(Fraction, 1, 1)


@dataclass(frozen=True)
class Case:
    loss: str
    A: object
    y: object
    alpha: object
    keywords: dict = field(default_factory=dict)

    def model(self):
        build = ld.sqrt_lasso if self.loss == "sqrt" else ld.lasso
        return build(self.A, self.y, self.alpha, **self.keywords)

    def at(self, alpha):
        return replace(self, alpha=alpha)

    def data(self):
        """`A`, `y`, the penalties, the sample weights and `l2`, as fractions."""
        A = self.A.toarray() if hasattr(self.A, "toarray") else self.A
        A = fractions(np.array(A, dtype=object))
        w = self.keywords.get("weights", [1] * A.shape[1])
        s = self.keywords.get("sample_weight", [1] * len(A))
        y, w, s = (fractions(np.array(v, dtype=object)) for v in (self.y, w, s))
        return A, y, w * Fraction(self.alpha), s, Fraction(self.keywords.get("l2", 0))


def drawn(family, loss, seed):
    """A family's instance: plain for seed 0, and otherwise with keywords."""
    instance = ld.instances.draw(family, seed, loss)
    (rows, cols), rng, keywords = instance.A.shape, np.random.default_rng(seed), {}
    if seed:
        keywords = {"intercept": seed % 2 == 1, "positive": seed % 3 == 2}
        keywords["weights"] = rng.integers(0, 12, cols) / 4
    if seed and loss == "squared":
        keywords["sample_weight"] = np.append(1, rng.integers(0, 5, rows - 1)) / 2
        keywords["l2"] = 0.25 * (seed % 3 == 0)
    return Case(loss, instance.A, instance.y, instance.alpha, keywords)


@st.composite
def small_cases(draw):
    def entries(count, low, high):
        return draw(st.lists(st.integers(low, high), min_size=count, max_size=count))

    rows, cols = draw(st.integers(1, 4)), draw(st.integers(1, 6))
    loss = draw(st.sampled_from(["squared", "sqrt"]))
    keywords = {"intercept": draw(st.booleans()), "positive": draw(st.booleans())}
    if draw(st.booleans()):
        keywords["weights"] = entries(cols, 0, 2)
    if loss == "squared" and draw(st.booleans()):
        keywords["sample_weight"] = [1, *entries(rows - 1, 0, 2)]
        keywords["l2"] = draw(st.sampled_from([0, 0, Fraction(1, 3)]))
    A = [entries(cols, -1, 1) for _ in range(rows)]
    alpha = Fraction(draw(st.integers(0, 6)), draw(st.integers(1, 3)))
    return Case(loss, A, entries(rows, -4, 4), alpha, keywords)


def violation(case, x, b, p, value=None):
    """The largest relative failure of the optimality conditions. It is 0 exactly at an optimum."""
    A, y, bounds, s, l2 = case.data()
    x, p, b = fractions(np.array(x, object)), fractions(np.array(p, object)), Fraction(b)
    r, c = y - A.dot(x) - b, p.dot(A) - l2 * x
    size, reach = max(abs(y) + abs(A).dot(abs(x))), abs(p).dot(abs(A)) + l2 * abs(x) + bounds
    positive = case.keywords.get("positive", False)
    checks = [(p.sum(), abs(p).sum()) if case.keywords.get("intercept") else (b, 1)]
    for j, entry in enumerate(x):
        slack = bounds[j] - (c[j] if positive else abs(c[j]))
        sign = 1 if entry > 0 else -1
        checks.append((c[j] - sign * bounds[j] if entry else min(slack, 0), reach[j]))
        checks.append((positive and entry < 0, 1))
    penalty = bounds.dot(abs(x))
    if case.loss == "squared":
        checks.append((max(abs(p - s * r)), size * max(s)))
        objective = (s.dot(r * r) + l2 * x.dot(x)) / 2 + penalty
    else:
        sigma = p.dot(r)
        checks += [
            (max(p.dot(p) - 1, 0), 1),
            (max(abs(r - sigma * p)), size),
            (min(sigma, 0), size),
        ]
        objective = sigma + penalty
    if value is not None:
        checks.append((Fraction(value) - objective, abs(objective) + size))
    return max((abs(Fraction(gap)) / scale for gap, scale in checks if gap), default=0)
