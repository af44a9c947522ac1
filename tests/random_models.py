"""Models of random compositions, in units from 2⁻⁶⁰⁰ to 2⁶⁰⁰.

`python tests/random_models.py 5000` tries that many, and counts the outcomes.
"""

import sys
import warnings
from collections import Counter
from contextlib import suppress

import cvxpy as cp
import numpy as np
from calculus_examples import EXAMPLES, SIZE, composition

import lassodual as ld
from lassodual import functions as F
from lassodual.errors import NoSolution


def _unit(rng):
    return 2.0 ** int(rng.integers(-600, 601) * rng.choice([0, 0.02, 0.2, 1]))


def in_own_units(rng):
    """A composition in which each rule has units of its own."""
    f = list(EXAMPLES.values())[rng.integers(len(EXAMPLES))]
    for _ in range(rng.integers(4)):
        by = _unit(rng) * rng.standard_normal(SIZE)
        rules = F.Scale(abs(by[0]), f), F.Shift(f, by), F.Tilt(f, by), f + by[0], F.Stretch(f, by)
        f = [*rules, f.conjugate()][rng.integers(6)]
    return f


def draw(seed):
    """A model, and its optimum with the units of that, if it is known to have one.

    An even seed rescales a model near 1, which Clarabel can judge. An odd one adds a square to any
    composition, and so has an optimum, though of unknown value.
    """
    rng = np.random.default_rng(seed)
    A, intercept = rng.standard_normal((SIZE, SIZE)), rng.random() < 0.2
    if seed % 2:
        square = F.Shift(_unit(rng) * F.SquaredNorm(), _unit(rng) * rng.standard_normal(SIZE))
        f, g = (square, in_own_units(rng))[:: rng.choice([1, -1])]
        return ld.Model(f, A * _unit(rng), g), (np.nan, np.nan)
    f, g = (composition(rng.integers(2**32), rng.integers(4), EXAMPLES) for _ in "fg")
    plain = ld.Model(f, A, g, intercept).primal()
    with suppress(cp.SolverError):
        plain.solve(cp.CLARABEL)
    # Clarabel calls a logarithm's slow fall optimal once a variable is huge.
    solved = plain.status == "optimal" and all(abs(v.value).max() < 1e3 for v in plain.variables())
    value, z, x = (_unit(rng) for _ in range(3))
    f, g = (value * F.Stretch(h, 1 / unit) for h, unit in ((f, z), (g, x)))
    optimum = (plain.solution.opt_val, value) if solved else None
    return ld.Model(f, A * z / x, g, intercept), optimum


def outcome(seed):
    """The verdict, or how the model was refused. A false statement fails an assertion."""
    with warnings.catch_warnings(action="ignore"):
        try:
            model, optimum = draw(seed)
            report = ld.verify(model)
            if "no solution" in report.note:
                ld.solve(model)
        except NoSolution:
            assert optimum is None, f"Model {seed} has a solution."
            return "no solution"
        except ld.InputError:
            return "refused"
    assert report.verdict != "refuted", f"Model {seed}: {report.witness}"
    assert report.lower <= report.upper, f"Model {seed} has crossed bounds."
    if optimum and not np.isnan(optimum[0]):
        value, unit = optimum
        low, high = (unit * (value + sign * 1e-4 * (1 + abs(value))) for sign in (-1, 1))
        assert max(low, report.lower) <= min(high, report.upper), f"Model {seed} has false bounds."
        agrees = report.verdict == "inconclusive" or low <= report.primal_value <= high
        assert agrees, f"Model {seed} is {report.verdict} at a wrong value."
    return str(report.verdict)


if __name__ == "__main__":
    print(Counter(map(outcome, range(int(sys.argv[1])))))
