"""The compiled parts of the solver for smooth losses, against NumPy."""

import numpy as np
import pytest

from lassodual import losses
from lassodual.data import sums
from lassodual.solvers.smooth import scalars
from lassodual.solvers.smooth.fit import Fit, Rows
from lassodual.solvers.smooth.selection import _best

RNG = np.random.default_rng(0)
SMALL = RNG.choice([-1, 1], 300) * 10.0 ** RNG.uniform(-300, 0, 300)
EXPONENTS = [*SMALL, *RNG.uniform(-2, 2, 500), *RNG.uniform(-700, 700, 500), 709.7, 0.0]
POSITIVE = [*np.abs(SMALL), *(1 / np.abs(SMALL)), *RNG.uniform(0.5, 2, 500), 1.0, 5e-324, 1.7e308]


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("exp", [*EXPONENTS, 710.0, 1e300, np.inf, -746.0, -np.inf, np.nan]),
        ("expm1", [*EXPONENTS, np.inf, -np.inf, np.nan]),
        ("log", POSITIVE),
        ("log1p", [*POSITIVE, *SMALL, 0.0]),
    ],
)
def test_an_elementary_function_is_numpys_to_rounding(name, numbers):
    with np.errstate(over="ignore"):
        expected = getattr(np, name)(numbers)
    found = [getattr(scalars, name)(each) for each in numbers]
    np.testing.assert_allclose(found, expected, rtol=1.5e-15, atol=0)


@pytest.mark.parametrize("name", ["squared", "logistic", "poisson"])
@pytest.mark.parametrize("spread", [1e-3, 3, 100])
def test_a_compiled_loss_is_the_one_that_numpy_reads(name, spread):
    rng, loss = np.random.default_rng(1), losses.named(name)
    y, z = loss.draw(rng, rng.standard_normal(1001)), spread * rng.standard_normal(1001)
    rows, start = Rows(loss, y, rng.uniform(1, 2, 1001)), Fit(0 * z, 0 * z, z, z)
    assert rows.compiled
    compiled = rows.moved(start, z, 1.0, 0.0)
    rows.compiled = None
    plain = rows.moved(start, z, 1.0, 0.0)
    # A count less its mean cancels.
    slack = 4e-15 * y * (name == "poisson")
    assert (np.abs(compiled.p - plain.p) <= 4e-15 * np.abs(plain.p) + slack).all()
    np.testing.assert_allclose(compiled.weights, plain.weights, rtol=4e-15)
    assert compiled.value == pytest.approx(plain.value, rel=1e-13)


@pytest.mark.parametrize("levels", [2, 7, 10**6])
@pytest.mark.parametrize("wanted", [1, 40, 499])
def test_the_best_blocks_join_and_ties_add_none(levels, wanted):
    pulls, ones = 1.0 + np.random.default_rng(2).integers(levels, size=500), np.ones(500)
    chosen, _, _ = _best(pulls, (ones, ones, 1.0, 0.5), wanted)
    assert sorted(pulls[chosen]) == sorted(pulls)[-wanted:]
    assert (np.diff(chosen) > 0).all()


@pytest.mark.parametrize("shape", [(37, 3000), (701, 100), (3, 30_000 // 4), (9, 8192)])
@pytest.mark.parametrize("tasks", [1, 5])
def test_a_product_by_panels_is_the_product(shape, tasks):
    rng = np.random.default_rng(3)
    matrix, p = rng.integers(-9, 9, shape), rng.integers(-9, 9, (shape[1], tasks))
    assert np.array_equal(sums._by_panels(matrix * 1.0, p * 1.0), matrix @ p)
