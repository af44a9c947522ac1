"""Models of random compositions, in units from 2⁻⁶⁰⁰ to 2⁶⁰⁰.

`python tests/random_models.py 5000` tries that many, and counts the outcomes.
"""

import sys
import warnings
from collections import Counter

import cvxpy as cp
import numpy as np
from calculus_examples import EXAMPLES, SIZE, composition

import lassodual as ld
from lassodual import functions as F
from lassodual.errors import NoSolution


def _unit(rng):
    return 2.0 ** int(rng.integers(-600, 601) * rng.choice([0, 0.02, 0.2, 1]))


def _in_own_units(rng):
    """A composition in which each rule has units of its own."""
    f = list(EXAMPLES.values())[rng.integers(len(EXAMPLES))]
    for _ in range(rng.integers(4)):
        by = _unit(rng) * rng.standard_normal(SIZE)
        rules = F.Scale(abs(by[0]), f), F.Shift(f, by), F.Tilt(f, by), f + by[0], F.Stretch(f, by)
        f = [*rules, f.conjugate()][rng.integers(6)]
    return f


def draw(seed):
    """A model, and a function that says whether it is known to have a solution.

    An even seed rescales a model near 1, which Clarabel can judge. An odd one adds a square to any
    composition, and so always has a solution.
    """
    rng = np.random.default_rng(seed)
    A, intercept = rng.standard_normal((SIZE, SIZE)), rng.random() < 0.2
    if seed % 2:
        square = F.Shift(_unit(rng) * F.SquaredNorm(), _unit(rng) * rng.standard_normal(SIZE))
        f, g = (square, _in_own_units(rng))[:: rng.choice([1, -1])]
        return ld.Model(f, A * _unit(rng), g), lambda: True
    f, g = (composition(rng.integers(2**32), rng.integers(4), EXAMPLES) for _ in "fg")
    plain = ld.Model(f, A, g, intercept)

    def solvable():
        problem = plain.primal()
        try:
            problem.solve(cp.CLARABEL)
        except cp.SolverError:
            return False
        return problem.status == "optimal" and np.abs(problem.var_dict["x"].value).max() < 1e4

    value, z, x = (_unit(rng) for _ in range(3))
    f, g = (value * F.Stretch(h, 1 / unit) for h, unit in ((f, z), (g, x)))
    return ld.Model(f, A * z / x, g, intercept), solvable


def outcome(seed):
    """The verdict, or how the model was refused. A false statement fails an assertion."""
    with warnings.catch_warnings(action="ignore"):
        try:
            model, solvable = draw(seed)
            report = ld.verify(model)
            if "no solution" in report.note:
                ld.solve(model)
        except NoSolution:
            assert not solvable(), f"Model {seed} has a solution."
            return "no solution"
        except ld.InputError:
            return "refused"
    assert report.verdict != "refuted", f"Model {seed}: {report.witness}"
    assert report.lower <= report.upper, f"Model {seed} has crossed bounds."
    return str(report.verdict)


if __name__ == "__main__":
    print(Counter(map(outcome, range(int(sys.argv[1])))))
