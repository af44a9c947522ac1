"""Unpenalised columns that depend on each other, exactly or up to rounding, and large means."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from weak_duality import Problem

import lassodual as ld
from lassodual.certify.spans import spanning

rng = np.random.default_rng(11)
A, y = rng.standard_normal((40, 6)), rng.standard_normal(40)
INDICATORS = np.eye(4)[np.arange(40) % 4]


@pytest.mark.parametrize("wrap", [np.asarray, scipy.sparse.csc_array])
@pytest.mark.parametrize(
    ("extra", "dropped"),
    [
        (np.zeros((40, 1)), 1),
        (-A[:, :2], 2),
        (np.c_[np.ones(40), np.full(40, 0.1)], 1),
        (np.c_[INDICATORS, np.ones(40)], 1),
        (A[:, :1] + A[:, 1:2], 0),
        (A[:, :1] * (1 + 2.0**-52), 0),
        (np.c_[INDICATORS, np.r_[1 + 2.0**-52, np.ones(39)]], 0),
        (np.full((40, 1), 1e-200), 0),
    ],
)
def test_only_exact_dependences_are_dropped(wrap, extra, dropped):
    assert (~spanning(wrap(np.hstack([A, extra])))).sum() == dropped


@pytest.mark.parametrize("wrap", [np.asarray, scipy.sparse.csc_array])
def test_least_squares_with_the_usual_dependences_is_proved_in_floats(wrap):
    B = np.c_[A, A[:, 0], np.zeros(40), INDICATORS, np.full(40, 0.1)]
    found = ld.solve(ld.lasso(wrap(B), y, 0, intercept=True))
    low, high = Problem("squared", B, y, 0, intercept=True).optimum()
    assert (found.verdict, found.method) == ("verified", "floats")
    assert found.lower <= high
    assert low <= found.upper <= found.lower * (1 + 1e-10)


@pytest.mark.parametrize("seed", range(6))
def test_dependence_up_to_rounding_excuses_no_poor_answer(seed):
    rng = np.random.default_rng(seed)
    B = rng.standard_normal((30, 2)) @ rng.standard_normal((2, 5))
    response = 3 * B[:, 0] + rng.standard_normal(30)
    problem = Problem("squared", B, response, 0)
    with pytest.warns(RuntimeWarning, match="dependent up to rounding"):
        found = ld.solve(problem.model)
    plain = np.linalg.lstsq(B, response)[0]
    assert found.lower <= problem.optimum()[1]
    assert (found.verdict, found.held) == ("verified", (2, 3, 4))
    assert found.upper <= problem.primal(plain)[1] * (1 + Fraction(1, 10**8))
    assert found.upper - found.lower <= problem.allowance(np.array(ld.exact(problem.model).x))
    assert ld.check(problem.model, np.zeros(5)).verdict != "pass"
    assert ld.check(problem.model, plain).verdict != "fail"
    assert ld.check(problem.model, found.x).verdict == "pass"


def test_large_means_change_nothing_but_the_intercept():
    B, response = (np.round(data * 64) for data in (A, y))
    plain, shifted = (ld.lasso(B + c, response + c, 5000, intercept=True) for c in (0, 2.0**30))
    assert ld.alpha_max(shifted) == pytest.approx(ld.alpha_max(plain), rel=1e-6)
    assert ld.solve(shifted).value == pytest.approx(ld.solve(plain).value, rel=1e-9)
    assert ld.solve(ld.lasso(B, response + 2.0**30, 5000, intercept=True)).method == "floats"


def test_a_constant_response_gives_true_zeros():
    weights = 10.0 ** np.linspace(-9, 9, 40)
    assert not ld.solve(
        ld.lasso(A, np.full(40, 0.1), 0, intercept=True, sample_weight=weights)
    ).x.any()


@pytest.mark.parametrize("wrap", [list, pd.DataFrame])
def test_large_integers_beside_floats_are_not_rounded(wrap):
    rows = [[2**60 + i, 0.5] for i in range(3)]
    assert ld.exact(ld.lasso(wrap(rows), [0, 1, 2], 0, intercept=True)).value == 0
