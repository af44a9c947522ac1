"""Verdicts and distances, judged in rational arithmetic."""

import json
from fractions import Fraction

import numpy as np
import pytest

import lassodual as ld
from lassodual import functions as fn
from lassodual.data.inputs import to_fractions

A, Y = np.array([[2.0, 1], [1, 3], [0, 1]]), np.array([5.0, 4, 1])
MODEL, X = ld.lasso(A, Y, 1.5), np.array([11 / 6, 2 / 3])


def keywords(instance, rng):
    rows, cols = instance.A.shape
    every = {"weights": rng.choice([0, 0.5, 2], cols), "positive": True, "intercept": True}
    if instance.loss == "squared":
        every["l2"] = float((instance.A**2).mean()) / 10
        every["sample_weight"] = np.append(1, rng.choice([0, 1, 3], rows - 1))
    return {key: value for key, value in every.items() if rng.random() < 0.4}


def exact_value(model, x, b):
    lasso, x = model.lasso, to_fractions(x.astype(float))
    r = lasso.design.fractions() @ x + Fraction(b or 0) - lasso.y.fractions()
    s, w = (part.fractions() if part else 1 for part in (lasso.sample_weight, lasso.weights))
    penalty = lasso.alpha.fractions() * sum(w * abs(x)) + lasso.l2.fractions() * (x @ x) / 2
    return sum(s * r * r) / 2 + penalty


@pytest.mark.parametrize("loss", ["squared", "sqrt"])
@pytest.mark.parametrize("family", ld.instances.FAMILIES)
def test_it_decides_on_every_family(family, loss):
    rng = np.random.default_rng(list(family.encode()))
    instance = ld.instances.draw(family, 3, loss, rows=7, cols=9)
    for model in (instance.model(), instance.model(**keywords(instance, rng))):
        ours = ld.solve(model)
        assert ld.check(model, ours.x, intercept=ours.intercept).verdict == "pass"
        assert ld.check(model, ours.x, p=ours.p, gap=ours.upper - ours.lower).causes == ()
        optimum = ld.exact(model).value if loss == "squared" else None
        for x in (ours.x.astype(np.float32), *(ours.x * (1 + t) for t in (1e-6, 1e-3, 0.3))):
            result = ld.check(model, x)
            assert result.verdict in ("pass", "fail")
            if optimum is not None:
                excess = exact_value(model, x, result.intercept) - optimum
                assert result.excess.lower <= excess <= result.excess.upper
                assert (result.verdict == "pass") == (excess <= 1e-6 * optimum + ours.allowance)
    assert bool(result.diagnosis) == (result.verdict == "fail")


@pytest.mark.parametrize("loss", ["squared", "sqrt"])
@pytest.mark.parametrize("extras", [{}, {"intercept": True, "weights": [0, 1, 2, 1, 1, 1, 1]}])
@pytest.mark.parametrize("family", ["gaussian", "sparse", "correlated"])
def test_distances_are_true_and_close(family, extras, loss):
    model = ld.instances.draw(family, 1, loss, rows=12, cols=7).model(**extras)
    proof, ours = ld.prove(model), ld.solve(model)
    result = ld.check(model, x := ours.x + 0.1, intercept=ours.intercept)
    far = np.maximum(x - proof.x_lower, proof.x_upper - x).max()
    assert far * (1 - 1e-12) <= result.coefficient_error <= 1.05 * far
    fit = np.linalg.norm(model.A @ (x - ours.x))
    assert fit * (1 - 1e-9) <= result.fit_error < 10 * fit


def test_distances_reach_every_solution():
    result = ld.check(ld.lasso([[1, 1]], [3], 1), [2, 0])
    assert (result.verdict, result.coefficient_error) == ("pass", pytest.approx(2))
    assert result.fit_error < 1e-6
    assert ld.check(ld.sqrt_lasso([[1]], [3], 1), [0]).fit_error == pytest.approx(3)


def test_it_decides_close_to_the_tolerance():
    model, x = ld.lasso([[1]], [3], 1), [2 + 2.0**-10]
    share = 2.0**-21 / 2.5
    assert ld.check(model, x, share * (1 + 1e-8)).verdict == "pass"
    assert ld.check(model, x, share * (1 - 1e-8)).verdict == "fail"


def test_a_huge_answer_does_not_widen_the_allowance():
    model = ld.lasso([[1, 1], [1, 1]], [1, 1], 0)
    assert ld.check(model, [1e17, -1e17]).verdict == "fail"
    assert ld.check(model, [2.0**50 + 1, -(2.0**50)]).verdict == "pass"


def test_the_best_intercept_survives_cancellation():
    model = ld.lasso([[0.1, 0.1], [0.2, 0.2], [0.7, 0.7]], [1, 2, 4], 0, intercept=True)
    x = np.round(ld.solve(model).x.sum() * 1024) / 1024
    assert ld.check(model, [2.0**42 + x, -(2.0**42)]).verdict == "pass"


@pytest.mark.parametrize("entry", [np.nan, np.inf, 1e300])
def test_wild_answers_fail(entry):
    result = ld.check(MODEL, [entry, 0])
    assert (result.verdict, result.better) == ("fail", pytest.approx(X))
    assert json.loads(result.to_json())["verdict"] == "fail"
    assert (result.cause == "not-finite") == (entry != 1e300)


def test_a_result_has_no_truth_value_and_keeps_its_input():
    result = ld.check(MODEL, x := 2 * X)
    x[:] = X
    assert result.coefficient_error == pytest.approx(11 / 6, rel=1e-4)
    with pytest.raises(TypeError):
        bool(result)


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        ([1], {}, "2 entries"),
        (None, {}, "None"),
        (["a", 1], {}, "text"),
        (X, {"rtol": -1}, "negative"),
        (X, {"p": [1]}, "3 entries"),
    ],
)
def test_bad_input(x, options, message):
    with pytest.raises(ld.InputError, match=message):
        ld.check(MODEL, x, **options)


def test_general_models():
    deviations = ld.Model(fn.Shift(fn.L1(), Y), A, fn.Scale(0.5, fn.L1()))
    assert ld.check(deviations, [2.2, 0.6]).verdict == "pass"
    assert ld.check(deviations, [2, 1]).verdict == "fail"
    boxed = ld.Model(fn.Shift(fn.SquaredNorm(), [3.0]), [[1.0]], fn.Ball(fn.LInf(), 1))
    assert ld.check(boxed, [1]).verdict == "pass"
    assert ld.check(boxed, [3]).cause == "infeasible"


def test_a_users_function_proves_nothing():
    class Mine(fn.SquaredNorm):
        pass

    model = ld.Model(fn.Shift(Mine(), Y), A, fn.Scale(1.5, fn.L1()))
    assert ld.check(model, X).verdict == "consistent"
    assert ld.check(model, 2 * X).verdict == "inconclusive"


SHARES = np.array([[0.8, 0.2], [0.6, 0.4], [0.5, 0.5], [0.8, 0.2]])


def test_columns_that_are_dependent_up_to_rounding():
    y = np.array([2, 8, 3, 9])
    model = ld.lasso(SHARES, y, 0, intercept=True)
    exact, (slope, b) = ld.exact(model), np.polyfit(SHARES[:, 0], y, 1)
    assert ld.check(model, exact).verdict == "pass"
    assert ld.check(model, exact.x).verdict == "pass"
    assert ld.check(model, exact.x, intercept=exact.intercept + 1000).verdict == "fail"
    for x, intercept in (
        ([slope, 0], b),
        ([0, -slope], b + slope),
        ([slope / 2, -slope / 2], None),
    ):
        assert ld.check(model, x, intercept=intercept).verdict == "pass"
        assert ld.check(model, np.multiply(x, 1.2), intercept=intercept).verdict == "fail"


def test_fractions_are_judged_as_they_are():
    model = ld.lasso(np.arange(4)[:, None] + 2**60, [0, 1, 2, 3], 1, intercept=True)
    x, b = [Fraction(4, 5)], Fraction(3, 10) - Fraction(4, 5) * 2**60
    assert ld.check(model, x, intercept=b).verdict == ld.check(model, x).verdict == "pass"
    assert 1 < ld.check(model, x, intercept=b + 1).excess.lower <= 2
    assert (
        ld.check(ld.lasso([[1]], [-1], 1, positive=True), [Fraction(-1, 10**30)]).verdict == "fail"
    )


def test_an_overflow_is_no_witness():
    # In floats Ax is ∞ − ∞, and in truth it is on the boundary.
    bounded = ld.Model(fn.Ball(fn.LInf(), 1), [[2.0**600, 2.0**600]], fn.Zero())
    assert ld.check(bounded, [2.0**600, -(2.0**600)]).verdict == "pass"
    assert ld.check(bounded, [2.0**-599, 0]).cause == "infeasible"
    free = ld.lasso([[2.0**600, 2.0**600], [2.0**600, 2.0**600]], [1, -1], 0)
    assert ld.check(free, [2.0**600, -(2.0**600)]).verdict == "pass"


def test_a_constraint_that_is_missed_by_rounding_is_not_broken():
    model = ld.Model(fn.Point([1.0]), [[3.0]], fn.L1())
    assert ld.check(model, [1 / 3]).verdict != "fail"
    assert ld.check(model, [0.3]).cause == "infeasible"


def test_an_outlier_does_not_spoil_the_best_intercept():
    model = ld.regression([[0], [1], [2], [-1e5]], [1, 3, 8, 0], 0.1, "poisson", intercept=True)
    ours = ld.solve(model)
    assert ld.check(model, ours.x).intercept == pytest.approx(ours.intercept)


@pytest.mark.parametrize("loss", ld.losses.BY_NAME)
def test_every_loss_is_checked_and_a_pass_needs_no_solve(loss, monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((40, 5))
    y = ld.losses.named(loss).draw(rng, X @ [1, -2, 1, 0, 2] + rng.standard_normal(40))
    model = ld.regression(X, y, 1, loss, intercept=True)
    model = model.with_alpha(ld.alpha_max(model) / 20)
    ours, other = ld.solve(model), ld.solve(model.with_alpha(3.3 * model.alpha))
    failed = ld.check(model, other.x, intercept=other.intercept, p=ours.p)
    excess = model.value(other.x, other.intercept) - ours.value
    assert (failed.verdict, failed.causes) == ("fail", ("other-alpha",))
    assert failed.excess == pytest.approx((excess, excess), rel=1e-5)
    assert ld.check(model, ours.x, p=-ours.p).causes == ("dual-sign",)
    monkeypatch.setattr("lassodual.verbs.check.excess.solve_to", None)
    assert ld.check(model, ours.x).verdict == "pass"
