"""Answers with known causes: each solves a problem that was changed on purpose.

`python tests/planting.py FIRST LAST` counts, over those seeds, how often the causes are found.
"""

import itertools
import sys
from collections import Counter

import numpy as np

import lassodual as ld

MODELS = (
    "squared l1",
    "sqrt l1",
    "logistic l1",
    "multinomial l1",
    "poisson l1",
    "huber l1",
    "quantile l1",
    "squared group",
    "logistic group",
    "squared multitask",
    "multinomial multitask",
    "squared slope",
    "logistic slope",
)
# Each fault, with its cause. Two that share a first word change the same thing.
FAULTS = {
    "alpha n": "alpha-times-n",
    "alpha 2": "alpha-times-2",
    "alpha other": "other-alpha",
    "ridge other": "other-ridge",
    "ridge none": "keyword-ignored",
    "scale n": "standardised",
    "scale n-1": "standardised",
    "intercept penalised": "intercept-penalised",
    "intercept missing": "intercept-missing",
    "intercept fitted": "intercept-fitted",
    "path interpolated": "interpolated",
}
PAIRS = [
    pair for pair in itertools.combinations(FAULTS, 2) if len({f.split()[0] for f in pair}) == 2
]
# Both are true of an intercept that its penalty holds at zero.
AT_ZERO = {"intercept-missing", "intercept-penalised"}
GUESSES = {"stopped-early", "unexplained"}


def draw(name, seed):
    """Columns of unequal scales and means, a response, and a penalty that keeps several."""
    rng = np.random.default_rng([seed, *name.encode()])
    loss, penalty = name.split()
    rows, cols = rng.integers(50, 120), 3 * rng.integers(3, 8)
    A = rng.standard_normal((rows, cols)) + 0.5 * rng.standard_normal((rows, 1))
    tasks = 3 if loss == "multinomial" or penalty == "multitask" else 1
    signal = (
        A[:, :9] @ rng.standard_normal((9, tasks)) / 2
        + rng.uniform(1, 2) * np.array([1, -1, 0.3])[:tasks]
    )
    A = (A + rng.uniform(-0.5, 0.5, cols)) * rng.uniform(0.4, 3, cols)
    y = {
        "logistic": lambda: signal + rng.logistic(size=signal.shape) > 0,
        "multinomial": lambda: np.append(
            [0, 1, 2], (signal + rng.gumbel(size=signal.shape)).argmax(axis=1)[3:]
        ),
        "poisson": lambda: rng.poisson(np.exp(signal / 2)),
    }.get(loss, lambda: 3 * signal + rng.standard_normal(signal.shape))()
    kinds = {"huber": ld.losses.Huber(1.3), "quantile": ld.losses.Quantile(0.3)}
    return rng, A, np.squeeze(y), kinds.get(loss, loss), penalty


def penalty_for(name, cols, extra=0):
    if name == "group":
        return ld.penalties.Group([3] * (cols // 3) + [1] * extra)
    sequence = np.append(np.linspace(2, 1, cols), [1] * extra)
    return ld.penalties.Slope(sequence) if name == "slope" else name


def strength(rng, A, y, loss, penalty):
    """A share of the largest useful α."""
    model = ld.regression(A, y, 1, loss, penalty_for(penalty, A.shape[1]), intercept=True)
    p = model.regression.dual_point(ld.solve(model.with_alpha(1e6)).intercept + 0 * model.y)
    return rng.uniform(0.03, 0.12) * model.regression.penalty.dual_norm(A.T @ p)


def planted(name, faults, seed):
    """A model, and the coefficients and intercept that solve it with these faults."""
    rng, A, y, loss, penalty = draw(name, seed)
    (rows, cols), alpha = A.shape, strength(rng, A, y, loss, penalty)
    ridged = any(f.startswith("ridge") for f in faults) or rng.random() < 0.4
    l2 = alpha * rng.uniform(0.3, 1) * ridged
    factors = {"alpha n": rows, "alpha 2": 2, "alpha other": rng.choice([0.3, 0.7, 1.4, 3.1])}
    factor = np.prod([factors.get(f, 1) for f in faults])
    asked = l2 / factor * (rng.choice([0.15, 0.4, 3.3]) if "ridge other" in faults else 1)
    keywords = {"l2": asked, "intercept": "intercept fitted" not in faults}
    model = ld.regression(A, y, alpha / factor, loss, penalty_for(penalty, cols), **keywords)

    d = np.ones(cols)
    for fault in {"scale n", "scale n-1"} & {*faults}:
        d = A.std(axis=0, ddof=fault == "scale n-1")
    extra = int("intercept penalised" in faults)
    B = np.hstack([A / d, np.ones((rows, extra))])
    intercept = not extra and "intercept missing" not in faults
    l2 *= "ridge none" not in faults
    ends = {1.0: 1.0}
    if "path interpolated" in faults:
        low, high = rng.uniform(0.4, 0.8), rng.uniform(1.3, 2.5)
        ends = {low: (high - 1) / (high - low), high: (1 - low) / (high - low)}
    x = b = 0.0
    for t, share in ends.items():
        norm = penalty_for(penalty, cols, extra)
        found = ld.solve(ld.regression(B, y, t * alpha, loss, norm, l2=t * l2, intercept=intercept))
        x, b = x + share * found.x, b + share * found.intercept
    if extra:
        x, b = x[:-1], x[-1]
    return model, (x.T / d).T, b


def descended(model, steps):
    """The coefficients and the intercept after some steps of proximal gradient descent."""
    problem, x = model.regression, np.zeros(model.x_shape)
    step = 1 / (np.linalg.norm(model.A, 2) ** 2 + len(model.y) + problem.l2.value)
    step /= 4 if problem.loss.name == "poisson" else 1
    b = 0 * x[0]
    for _ in range(steps):
        p = problem.dual_point(model.A @ x + b)
        moved = x + step * (model.A.T @ p - problem.l2.value * x)
        x = problem.penalty.prox(moved, step * model.alpha)
        b = b + model.intercept * step * p.sum(axis=0)
    return x, b


def unconverged(name, seed):
    """A model, and what gradient descent leaves of its solution, or that with noise."""
    model, x, b = planted(name, (), seed)
    rng = np.random.default_rng(seed)
    if seed % 2:
        return model, x * (1 + 10 ** rng.uniform(-2.3, -0.5) * rng.standard_normal(x.shape)), b
    return model, *descended(model, int(10 ** rng.uniform(0.3, 2.3)))


def barely_begun(name, seed):
    """The hardest to tell from solutions: first iterates, and answers with few nonzeros."""
    rng, A, y, loss, penalty = draw(name, seed)
    alpha, penalty = strength(rng, A, y, loss, penalty), penalty_for(penalty, A.shape[1])
    for times in (1, rng.uniform(5, 9)):
        keywords = {"intercept": bool(rng.random() < 0.6), "l2": alpha * (rng.random() < 0.4)}
        model = ld.regression(A, y, times * alpha, loss, penalty, **keywords)
        if times > 1:
            ours = ld.solve(model)
            noise = 10 ** rng.uniform(-1.7, -0.5) * rng.standard_normal(ours.x.shape)
            yield model, ours.x * (1 + noise), ours.intercept if rng.random() < 0.5 else None
        x, b = descended(model, rng.choice([1, 2, 3, 5, 10, 30]))
        yield model, x, b if rng.random() < 0.5 else None


def outcome(name, faults, seed):
    """What the diagnosis made of the faults. One that the tolerance hides is harmless."""
    model, x, b = planted(name, faults, seed) if faults else unconverged(name, seed)
    result = ld.check(model, x, intercept=b)
    causes, wanted = set(result.causes), {FAULTS[fault] for fault in faults}
    if result.verdict != "fail":
        return str(result.verdict), result
    if not faults:
        return "guessed" if causes <= GUESSES else "invented", result
    if not np.any(b) and wanted & AT_ZERO and causes >= AT_ZERO:
        wanted |= AT_ZERO
    if "stopped-early" in causes:
        return "called stopped-early", result
    return "found" if causes == wanted else "guessed" if causes & GUESSES else "other", result


if __name__ == "__main__":
    first, last = map(int, sys.argv[1:3])
    counts = Counter()
    for seed, name in itertools.product(range(first, last), sys.argv[3:] or MODELS):
        some = np.random.default_rng([seed, *name.encode()]).permutation(len(PAIRS))[: len(FAULTS)]
        cases = [((f,), seed) for f in FAULTS] + [(PAIRS[k], seed) for k in some]
        for faults, k in cases + [((), 6 * seed + k) for k in range(6)]:
            what, result = outcome(name, faults, k)
            counts[len(faults), what] += 1
            if what not in ("pass", "found" if faults else "guessed"):
                print(name, faults, k, what, result.causes, flush=True)
    print(
        *(f"{n} faults, {what}: {count}" for (n, what), count in sorted(counts.items())), sep="\n"
    )
