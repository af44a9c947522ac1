"""Each bound behind `prove`, against exact values, on data where it is needed."""

from fractions import Fraction as F

import numpy as np
import pytest
from flint import arb, fmpq, fmpq_mat
from scipy import sparse
from textbook import Case

import lassodual as ld
from lassodual.arithmetic.precision import working_precision
from lassodual.certify import checker, conditioning, slices, stationary, uniqueness
from lassodual.polyhedral import lifting

fractions = np.frompyfunc(F, 1, 1)
rationals = np.frompyfunc(lambda number: fmpq(*number.as_integer_ratio()), 1, 1)
TINY = F(1, 2**1074)


def claim(column, p, alpha, weight=1, positive=False):
    """The doubtful columns of a problem with one."""
    rows = len(p)
    data = [(range(rows), column)], p, alpha, [weight], 0, [1] * rows, 1, positive, False
    found = checker.Claim(checker.Instance(False, *data), 0, False)
    return list(found.doubtful(list(map(float, p)), sum(abs(float(entry)) for entry in p)))


@pytest.mark.parametrize(
    ("column", "p", "alpha", "weight"),
    [
        pytest.param([1.0, 1.0], [1 + F(1, 2**54), -1], 2.0**-55, 1, id="p is rounded"),
        pytest.param([2.0**999], [TINY / 3], 2.0**-80, 1, id="p underflows"),
        pytest.param([1.0], [2.0**-74 * 0.8], TINY * F(3, 5), 2.0**1000, id="alpha is subnormal"),
        pytest.param([1.0], [2.0**-74 * 0.8], 2.0**1000, TINY * F(3, 5), id="w is subnormal"),
        pytest.param([-1e308] * 2 + [1e308] * 3, [1.0] * 5, 1e300, 1, id="the sum overflows"),
    ],
)
def test_floats_clear_no_column_that_breaks_its_limit(column, p, alpha, weight):
    assert fractions(column).dot(fractions(p)) > F(alpha) * F(weight)
    assert claim(column, p, alpha, weight, positive=True) == [0]


def test_floats_clear_a_column_that_is_well_inside():
    assert claim([1.0], [1.0], 1 + 1e-12) == []


def assert_holds(found, exact):
    errors = abs(fractions(found.high) + fractions(found.low) - exact)
    assert 0 < errors.max() <= found.error


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("seed", range(3))
def test_sliced_products_hold_the_exact_ones(kind, seed):
    rng = np.random.default_rng(seed)
    M, high = rng.uniform(0.5, 1, (255, 3)), rng.uniform(0.5, 1, 255)
    for matrix, low, error in [
        (M, high * 2.0**-54, 0.0),
        (M, high, 0.0),
        (M * 2.0**-70, 0 * high, 0.0),
        (M, 0 * high, 2.0**-70),
    ]:
        found = slices.SlicedMatrix(kind(matrix)).times(slices.Doubled(high, low, error))
        assert_holds(found, (fractions(high) + fractions(low) + F(error)).dot(fractions(matrix)))
    assert found.error < 2.0**-60
    for low, error in ((high, 0.0), (0 * high, 2.0**-70)):
        found = slices.weighted(M[:, 0], slices.Doubled(high, low, error))
        assert_holds(found, (fractions(high) + fractions(low) + F(error)) * fractions(M[:, 0]))
    terms = M.T * [[1], [2.0**-60], [2.0**-120]]
    for rows in (terms, np.vstack([rng.uniform(0.9, 1, (15, 255)), terms[2]])):
        assert_holds(slices._total(rows, 0.0), fractions(rows).sum(axis=0))
    found = slices.SlicedMatrix(kind(M)).times(slices.Doubled(high * 2.0**-1060, 0 * high, 0.0))
    assert_holds(found, fractions(high * 2.0**-1060).dot(fractions(M)))


def assert_stretch(inverse, B, z, ridge=0):
    z = fractions(z)
    fit = fractions(B).dot(z)
    assert z.dot(z) <= F(inverse.stretch) ** 2 * (fit.dot(fit) + (z * z * fractions(ridge)).sum())


@pytest.mark.parametrize("apart", [1e-1, 1e-6, 1e-8, 1e-9, 1e-12])
def test_the_stretch_holds_in_the_weakest_direction(apart):
    for seed in range(10):
        a, b = np.random.default_rng(seed).uniform(-1, 1, (2, 9))
        B = np.column_stack([a, a + apart * b])
        assert_stretch(conditioning.of_columns(B), B, np.linalg.svd(B)[2][-1])


def test_dependent_columns_get_no_stretch_however_rounding_falls():
    for seed in range(300):
        a, b = np.random.default_rng(seed).integers(-(2**40), 2**40, (2, 3)) / 2**42
        assert conditioning.of_columns(np.column_stack([a, b, a + b])) is None
        assert conditioning.of_columns(np.column_stack([a, 3 * a])[:2]) is None
        # These are within one rounding of dependent columns.
        assert conditioning.of_columns(np.column_stack([a, a * b[0]])[:2]) is None


@pytest.mark.parametrize("factor", [0.1, 0.9, 0.95])
def test_a_poor_inverse_is_rejected_or_allowed_for(factor, monkeypatch):
    monkeypatch.setattr(conditioning, "_inverted", lambda R: factor * np.linalg.inv(R))
    inverse = conditioning.of_columns(np.ones((1, 1)))
    assert inverse is None if factor < 0.5 else inverse.stretch >= 1


def test_a_ridge_bounds_the_intercept_too():
    B, ridge = np.array([[1.0] * 9 + [0.5]]), np.array([1e-4] * 9 + [0])
    inverse = conditioning.with_ridge(B, ridge, True)
    assert_stretch(inverse, B, np.array([1.0] * 9 + [-18]), ridge)
    np.testing.assert_allclose(
        inverse.apply((B.T @ B + np.diag(ridge)) @ np.arange(10.0)), range(10), atol=1e-6
    )


@pytest.fixture
def one_poor_step(monkeypatch):
    """Newton's method stops at 1 − 2⁻⁴⁸ of the way, so only the margins keep a claim true."""
    original = conditioning.of_columns

    def poor(B):
        found = original(B)
        return found._replace(apply=lambda g: found.apply(g) * (1 - share[0]))

    share = [2.0**-48]
    monkeypatch.setattr(conditioning, "of_columns", poor)
    monkeypatch.setattr(stationary, "MOST_STEPS", 1)
    return share


def only_solution(model, columns=(0,), signs=(1,)):
    return uniqueness.only_solution(model.lasso, np.array(columns), signs)


def test_an_unfinished_point_is_still_enclosed(one_poor_step):
    (x,) = only_solution(ld.lasso([[1]], [3], 1))
    assert x.contains(2)


def test_an_unfinished_point_clears_no_tight_column(one_poor_step, monkeypatch):
    one_poor_step[0] = -(2.0**-20)
    monkeypatch.setattr(uniqueness, "COEFFICIENT_BITS", 5)
    assert only_solution(ld.lasso([[1, 0.5]], [3], 1)) is not None
    assert only_solution(ld.lasso([[1, 1]], [3], 1)) is None


def test_an_unfinished_point_gives_no_coarse_answer(one_poor_step):
    one_poor_step[0] = 2.0**-30
    assert only_solution(ld.lasso([[1]], [3], 1)) is None
    assert uniqueness.threshold(ld.sqrt_lasso([[2]], [3], 1).lasso, np.array([0]), [1]) is None


def test_the_error_of_the_dual_point_clears_no_tight_column(monkeypatch):
    monkeypatch.setattr(
        stationary.InFloats, "in_floats", lambda _, p: (0.9 * p.high, 0.1 * p.high[0])
    )
    assert only_solution(ld.lasso([[1, 1]], [3], 1)) is None


def test_an_unfinished_point_shows_no_residual_that_is_not_there(one_poor_step):
    one_poor_step[0] = 2.0**-10
    with working_precision(256):
        equations = stationary.Equations(
            ld.sqrt_lasso([[1], [1]], [3, 3], 1).lasso, np.array([0]), [1]
        )
        assert equations.solve(stationary.InBalls(equations), arb(0)).square.contains(0)


def test_the_rounding_of_a_correlation_is_in_its_ball():
    A, y = np.random.default_rng(0).uniform(0.5, 1, (2, 99))
    with working_precision(256):
        equations = stationary.Equations(ld.lasso(A[:, None], y, 1).lasso, np.array([0]), [1])
        z = np.array([arb(1) / 3])
        centre, found, _ = stationary.InFloats(equations)(z, True)
        exact = rationals(A).dot(rationals(y)) - rationals(A).dot(rationals(A)) * centre[0]
        assert found[0].contains(exact)


@pytest.mark.parametrize("peak", [0, F(1, 2**690)])
def test_fractions_with_subnormal_floats_are_not_taken_for_independent(peak):
    A = [[TINY * F(7, 5), 7], [TINY * F(8, 5), 8], [peak, 0]]
    lasso = ld.lasso(A, [1, 2, 3], 0, sample_weight=[1, 1, 0]).lasso
    with working_precision(256):
        assert stationary.Equations(lasso, np.array([0, 1]), [0, 0]).inverse is None


@pytest.mark.parametrize(
    ("model", "columns", "signs"),
    [
        pytest.param(ld.lasso([[1]], [3], 1), [0], [-1], id="the other sign"),
        pytest.param(ld.lasso([[1]], [3], 1), [0], [0], id="no sign"),
        pytest.param(ld.lasso([[1]], [3], 1), [0], [2], id="twice a sign"),
        pytest.param(ld.lasso([[1]], [-3], 1, positive=True), [0], [-1], id="negative"),
        pytest.param(ld.lasso([[1]], [-3], 0, positive=True), [0], [0], id="free and negative"),
        pytest.param(ld.lasso([[1]], [3], 1, l2=1), [0, 0], [1, 1], id="one column twice"),
        pytest.param(ld.lasso([[1, -2]], [3], 1), [0], [1], id="a column left out"),
        pytest.param(ld.sqrt_lasso([[1]], [3], 1), [0], [1], id="fit trades for penalty"),
        pytest.param(ld.sqrt_lasso([[1]], [3], 2), [0], [1], id="p is too long"),
        pytest.param(ld.sqrt_lasso([[1, 0.5]], [3], 0), [0], [1], id="no penalty"),
    ],
)
def test_a_wrong_guess_proves_nothing(model, columns, signs):
    assert only_solution(model, columns, signs) is None


def test_wrong_guesses_prove_no_threshold_and_no_endless_range():
    first = np.array([0])
    assert uniqueness.threshold(ld.sqrt_lasso([[2, 1]], [3], 1).lasso, first, [1]).contains(2)
    for A, y, sign in (([[1, 2]], [3], 1), ([[2, 1]], [3], -1), ([[1], [0]], [3, 1], 1)):
        assert uniqueness.threshold(ld.sqrt_lasso(A, y, 1).lasso, first, [sign]) is None
    assert uniqueness.all_unbounded(ld.lasso([[1, 2]], [3], 0).lasso, first, [1])
    for model in (
        ld.lasso([[1, 2]], [3], 1),
        ld.lasso([[1, 0]], [3], 0),
        ld.lasso([[1, 2]], [3], 0, positive=True),
        ld.lasso([[1, 2], [0, 1]], [3, 1], 0),
    ):
        assert not uniqueness.all_unbounded(model.lasso, first, [0, 1])


@pytest.mark.parametrize("seed", range(40))
def test_ranges_without_ties_hold_the_exact_solution(seed, monkeypatch):
    """Random keywords, units and conditioning, in floats and in fractions."""
    rng = np.random.default_rng(seed)
    rows, cols = rng.integers(3, 14, 2)
    A, y, loss = (
        rng.standard_normal((rows, cols)),
        rng.standard_normal(rows),
        ("squared", "sqrt")[seed % 2],
    )
    A += rng.choice([0, 1e3, 1e8]) * rng.standard_normal((rows, 1))
    choices = {"intercept": True, "positive": True, "weights": rng.uniform(0.5, 2, cols)}
    if loss == "squared":
        choices |= {"l2": 0.3, "sample_weight": rng.uniform(0, 3, rows)}
    keywords = {name: value for name, value in choices.items() if rng.random() < 0.4}
    a, b = (1.0, 1.0) if "l2" in keywords else 2.0 ** rng.choice([-300, 0, 0, 300], 2)
    A = (
        fractions(A * a) / 3
        if seed % 5 == 0
        else sparse.csc_array(A * a)
        if seed % 5 == 1
        else A * a
    )
    model = Case(loss, A, y * b, 0.2 * a * (b if loss == "squared" else 1), keywords).model()
    x = np.array([F(entry) for entry in ld.exact(model, digits=90).x])
    monkeypatch.setattr(stationary, "SMALL_BLOCK", 0)
    (used,) = x.nonzero()
    found = uniqueness.only_solution(model.lasso, used, np.sign(x[used]))
    with working_precision(999):
        assert list(map(arb.contains, found, rationals(x[used]))) == [True] * len(used)


@pytest.mark.parametrize(("bits", "spread"), [(1, 0), (60, 0), (60, 300)])
def test_lifting_agrees_with_flint(bits, spread):
    rng = np.random.default_rng(bits)
    units = np.array([fmpq(2) ** int(power) for power in rng.integers(-spread, spread + 1, 22)])
    rows = rng.integers(-(2**bits), 2**bits, (20, 22)).astype(object) * units / 7
    system, sides = rows[:, :20], rows[:, 20:]
    expected = fmpq_mat(system.tolist()).solve(fmpq_mat(sides.tolist()))
    assert lifting.solve(system, sides).tolist() == expected.tolist()
    assert lifting.solve(system, system[:, :1])[:, 0].tolist() == [1] + [0] * 19
    system[:, 1] = 3 * system[:, 0]
    with pytest.raises(ZeroDivisionError):
        lifting.solve(system, sides)
