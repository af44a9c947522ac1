"""The bounds of models that are no regression, against optima found with 60 digits."""

import decimal
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pytest

import lassodual as ld
from lassodual import functions as F
from lassodual.certify import bounds, least_squares

exactly = np.frompyfunc(Decimal, 1, 1)
exp, ln = np.frompyfunc(Decimal.exp, 1, 1), np.frompyfunc(Decimal.ln, 1, 1)
# Each function, with its terms, their slopes and their curvatures in decimals.
SMOOTH = {
    "exp": (F.Exp(), exp, exp, exp),
    "logistic": (
        F.Logistic(),
        lambda t: ln(1 + exp(t)),
        lambda t: 1 / (1 + exp(-t)),
        lambda t: exp(t) / (1 + exp(t)) ** 2,
    ),
    "squares": (F.SquaredNorm(), lambda t: t * t / 2, lambda t: t, lambda t: 1 + 0 * t),
}


def optimum(name, B, signs, centre):
    """`min Σ h(signs∘(Bx − centre)) + Σ exp x₀`, by steps whose matrix is only in floats."""
    _, terms, slopes, curvatures = SMOOTH[name]
    B, signs, centre, x = *map(exactly, (B, signs, centre)), exactly(np.zeros(B.shape[1]))
    first = np.arange(len(x)) == 0
    for step in range(60):
        t = signs * (B @ x - centre)
        gradient = (signs * slopes(t)) @ B + first * x[0].exp()
        hessian = (B.T * curvatures(t)) @ B + np.diag(first * x[0].exp())
        x -= exactly(np.linalg.solve(hessian.astype(float), gradient.astype(float))) / (
            2 - (step > 9)
        )
    assert abs(gradient).max() < 1e-45
    return terms(t).sum() + x[0].exp(), x.astype(float), (-signs * slopes(t)).astype(float)


@pytest.mark.parametrize("name", SMOOTH)
@pytest.mark.parametrize("spread", [1.0, 1e-4])
def test_no_point_gives_a_false_bound(name, spread):
    rng = np.random.default_rng(3)
    # Each row comes with both signs, so that there is an optimum.
    A = np.tile(rng.standard_normal((6, 1)) + spread * rng.standard_normal((6, 3)), (2, 1))
    signs, centre = np.repeat([1.0, -1.0], 6), rng.standard_normal(12) / 2
    f = F.Shift(F.Stretch(SMOOTH[name][0], signs), centre)
    model = ld.Model(f, A, F.Separable([F.Exp(), F.Zero()], [1, 2]), intercept=True)
    if spread < 1:
        A[:, 0] = np.tile(rng.standard_normal(6), 2)
        model = model.rebuilt(f, A, model.g)
    with decimal.localcontext(prec=60):
        true, x, p = optimum(name, np.c_[A, np.ones(12)], signs, centre)
    for bits in (None, bounds.BITS):
        for error in (0, 1e-16, 1e-13, 1e-7, 0.1):
            # Along the fit is where breaking the equalities raises the dual most.
            for direction in (A @ x[:3] + x[3], -A @ x[:3] - x[3], rng.standard_normal(12)):
                lower = bounds.dual_bound(model, p + error * direction, bits).lower
                upper = bounds.objective(model, x[:3] * (1 + error), x[3], bits).high
                assert Decimal(lower) <= true <= Decimal(upper)
                assert error or not bits or upper - lower <= 1e-12 * upper


@pytest.mark.parametrize("loss", ["squared", "sqrt"])
@pytest.mark.parametrize("keywords", [{}, {"intercept": True}, {"positive": True}, {"l2": 0.3}])
@pytest.mark.parametrize("penalty", ["l1", "group", "slope"])
def test_the_written_out_bounds_agree_with_the_general_ones(monkeypatch, loss, keywords, penalty):
    model = ld.instances.draw("gaussian", 0, loss, penalty=penalty).model(**keywords)
    x = 0.9 * ld.solve(model).x
    written = ld.bounds(model, x)
    monkeypatch.setattr(least_squares, "applies", lambda _: False)
    general = ld.bounds(model, x)
    assert (written.lower, written.upper) == pytest.approx((general.lower, general.upper), 1e-11)


@pytest.mark.parametrize("loss", ["squared", "sqrt"])
@pytest.mark.parametrize("penalty", ["l1", "multitask", ld.penalties.Group([1, 3, 2])])
@pytest.mark.parametrize("keyword", [None, "positive", "weights", "sample_weight"])
def test_stacked_tasks_have_the_general_bounds(monkeypatch, loss, penalty, keyword):
    rng = np.random.default_rng(5)
    A, y = rng.standard_normal((9, 6)) * np.geomspace(0.1, 10, 6), rng.standard_normal((9, 4))
    weights = np.arange(1, 7 if isinstance(penalty, str) else 4)
    values = {"positive": True, "weights": weights, "sample_weight": np.arange(9) % 4}
    model = ld.regression(A, y, 0.3, loss, penalty, **{keyword: values[keyword]} if keyword else {})
    best = ld.solve(model)
    x, p = 0.9 * best.x, best.p + 0.01 * rng.standard_normal(y.shape) * (best.p != 0)
    written = bounds.objective(model, x), bounds.dual_bound(model, p)
    assert bounds._written_out(model, None) or (loss, keyword) == ("sqrt", "sample_weight")
    monkeypatch.setattr(least_squares, "applies", lambda _: False)
    general = bounds.dual_bound(model, p)
    assert written[0] == pytest.approx(bounds.objective(model, x), 1e-11)
    assert written[1].lower == pytest.approx(general.lower, 1e-11)
    assert written[1].p == pytest.approx(general.p, 1e-11)


def test_the_proofs_load_no_solver_and_no_compiler():
    script = (
        "import importlib, pkgutil, sys; from lassodual import certify\n"
        "for each in pkgutil.iter_modules(certify.__path__, 'lassodual.certify.'):\n"
        "    importlib.import_module(each.name)\n"
        "print(sorted({'cvxpy', 'clarabel', 'numba', 'lassodual.solvers'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
