"""`regression` builds the objective that its manual states, however the model is spelled."""

from fractions import Fraction

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest

import lassodual as ld
from lassodual import functions as F
from lassodual.functions.rules.reweighted import Reweighted
from lassodual.losses import Huber, Quantile
from lassodual.penalties import Group, Slope

rng = np.random.default_rng(4)
A = rng.standard_normal((24, 6))
y = A[:, :2] @ [1.0, -0.7] + rng.standard_normal(24)
LABELS, COUNTS = (y > 0) * 1.0, rng.poisson(np.exp(y / 2)) * 1.0
CLASSES = np.digitize(y, [-0.5, 0.5])
S = np.r_[0, rng.uniform(0.5, 2, 23)]
SEQUENCE = np.linspace(2, 0.5, 6)

LOSSES = {
    "squared": ("squared", y, lambda z: S @ cp.square(z - y) / 2),
    "sqrt": ("sqrt", y, lambda z: cp.norm(cp.multiply(np.sqrt(S), z - y))),
    "logistic": ("logistic", LABELS, lambda z: S @ (cp.logistic(z) - cp.multiply(LABELS, z))),
    "poisson": (
        "poisson",
        COUNTS,
        lambda z: S @ (cp.exp(z) - cp.multiply(COUNTS, z) - COUNTS - cp.entr(COUNTS).value),
    ),
    "huber": (Huber(0.7), y, lambda z: S @ cp.huber(y - z, 0.7) / 2),
    "quantile": (Quantile(0.3), y, lambda z: S @ cp.maximum(0.3 * (y - z), 0.7 * (z - y))),
}
PENALTIES = {
    "l1": ("l1", [0, 1, 2, 1, 1, 1], lambda x: np.array([0, 1, 2, 1, 1, 1]) @ cp.abs(x)),
    "group": (
        Group([[0, 3], [1, 2, 4], [5]]),
        [0.5, 2, 0],
        lambda x: 0.5 * cp.norm(x[[0, 3]]) + 2 * cp.norm(x[[1, 2, 4]]),
    ),
    "slope": (Slope(SEQUENCE), None, lambda x: cp.dotsort(cp.abs(x), SEQUENCE)),
}


def by_hand(objective, *constraints):
    return cp.Problem(cp.Minimize(objective), list(constraints)).solve("CLARABEL")


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("loss", LOSSES)
def test_the_value_is_that_of_the_problem_written_by_hand(loss, penalty):
    (kind, response, terms), (norm, weights, size) = LOSSES[loss], PENALTIES[penalty]
    keywords = {"weights": weights, "l2": 0.2, "intercept": True, "sample_weight": S}
    model = ld.regression(A, response, 0.4, kind, norm, positive=penalty == "group", **keywords)
    x, b = cp.Variable(6, nonneg=penalty == "group"), cp.Variable()
    value = by_hand(terms(A @ x + b) + 0.4 * size(x) + 0.1 * cp.sum_squares(x))
    found = ld.solve(model)
    assert found.verdict == "verified"
    values = found.value, model.dual().solve("CLARABEL"), model.value(found.x, found.intercept)
    assert values == pytest.approx((value,) * 3, rel=1e-6)


def test_matrices_of_coefficients():
    X, b, one_hot = cp.Variable((6, 3)), cp.Variable((1, 3)), np.eye(3)[CLASSES]
    Z = A @ X + np.ones((24, 1)) @ b
    words = np.array(["low", "mid", "top"])[CLASSES]
    model = ld.regression(A, words, 0.5, "multinomial", intercept=True)
    loss = cp.sum(cp.log_sum_exp(Z, axis=1)) - cp.sum(cp.multiply(one_hot, Z))
    assert ld.solve(model).value == pytest.approx(by_hand(loss + 0.5 * cp.sum(cp.abs(X))), 1e-6)
    assert model.labels == ("low", "mid", "top")
    found = ld.solve(ld.regression(A, one_hot, 2, penalty="multitask", intercept=True))
    value = by_hand(cp.sum_squares(Z - one_hot) / 2 + 2 * cp.sum(cp.norm(X, axis=1)))
    assert (found.x.shape, found.intercept.shape, found.p.shape) == ((6, 3), (3,), (24, 3))
    assert found.value == pytest.approx(value, 1e-6)


@pytest.mark.parametrize(
    "labels", [["no", "yes"], [-1, 1], [False, True], [3.5, 7], [Fraction(1, 3), 2]]
)
@pytest.mark.parametrize("wrap", [list, np.array, pd.Series, pd.Categorical])
def test_the_label_that_sorts_last_is_one(labels, wrap):
    model = ld.regression(A, wrap([labels[int(each)] for each in LABELS]), 1, "logistic")
    assert (model.y == LABELS).all()


@pytest.mark.parametrize("alpha", [0, 0.3])
@pytest.mark.parametrize("loss", ["squared", "poisson"])
def test_a_weight_of_infinity_holds_its_column_at_zero(loss, alpha):
    held = ld.regression(A, COUNTS, alpha, loss, weights=[np.inf, 1, 1, 0, np.inf, 2])
    fewer = ld.regression(A[:, [1, 2, 3, 5]], COUNTS, alpha, loss, weights=[1, 1, 0, 2])
    found = ld.solve(held)
    assert not found.x[[0, 4]].any()
    assert (found.value, held.dual().solve("CLARABEL")) == pytest.approx(
        (ld.solve(fewer).value,) * 2
    )
    assert ld.bounds(held, found.x).lower == pytest.approx(found.value)
    assert ld.bounds(held, np.ones(6)).upper == np.inf
    assert ld.alpha_max(held) == pytest.approx(ld.alpha_max(fewer))
    assert not ld.solve(ld.regression(A, COUNTS, alpha, loss, weights=[np.inf] * 6)).x.any()


@pytest.mark.parametrize(
    ("response", "keywords", "cause"),
    [
        (CLASSES, {"loss": "logistic"}, "two labels, but y has 3"),
        (["a"] * 24, {"loss": "logistic"}, "two labels, but y has 1"),
        (["a", None] * 12, {"loss": "logistic"}, r"y\[1\] is None"),
        (np.r_[np.nan, LABELS[1:]], {"loss": "multinomial"}, "NaN"),
        (np.r_[-1, COUNTS[1:]], {"loss": "poisson"}, r"negative, but y\[0\]"),
        (y, {"penalty": Group([2, 3])}, "miss column 5"),
        (y, {"penalty": Group([3, 3]), "weights": [1] * 6}, "one for each group"),
        (y, {"penalty": Slope([2, 1])}, "6 entries"),
        (y, {"penalty": Slope(SEQUENCE), "weights": [1] * 6}, "takes no weights"),
        (y, {"penalty": "group"}, r"Group\(groups\)"),
        (y, {"loss": "hubert"}, "loss must be one of"),
        (y, {"weights": [-np.inf] * 6}, "finite"),
        (y[1:], {}, "24 entries"),
    ],
)
def test_bad_input_is_refused_by_name(response, keywords, cause):
    with pytest.raises(ld.InputError, match=cause):
        ld.regression(A, response, 1, **keywords)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Group([[0, 1], [1, 2]]), "overlap"),
        (lambda: Group([[0, 1], [3]]), "2 is missing"),
        (lambda: Slope([1, 2]), "must not rise"),
        (lambda: Huber(0), "above zero"),
        (lambda: Quantile(1.5), "below 1"),
    ],
)
def test_bad_parts_are_refused_by_name(build, cause):
    with pytest.raises(ld.InputError, match=cause):
        build()


SIGNS = 2 * LABELS - 1
WEIGHTS = ld.lasso(A, y, 1, sample_weight=S + 1).regression.sample_weight
SPELLINGS = {
    "a norm's square": (F.Shift(F.Squared(F.L2()), y), F.L1(), "squared"),
    "constants": (3 * (F.Shift(F.L2() ** 2, y) - 5), 2 * (F.L1() + 1), "squared"),
    "an expanded square": (F.Tilt(F.SquaredNorm(), -y), F.Lp(1), "squared"),
    "stretched": (F.Stretch(F.Shift(F.SquaredNorm(), y), S + 1), F.SquaredNorm(), "squared"),
    "a scaled root": (0.3 * F.Shift(F.L2(), y), 0.1 * F.L2(), "sqrt"),
    "signs": (F.Stretch(F.Logistic(), -SIGNS) / 24, 0.05 * F.GroupNorm([3, 3]), "logistic"),
    "a tilt": (F.Tilt(F.Logistic(), -LABELS), F.WeightedNorm(F.L1(), SEQUENCE), "logistic"),
    "a weighted tilt": (Reweighted(F.Tilt(F.Exp(), -COUNTS), WEIGHTS), F.Orthant(), "poisson"),
    "a stretched huber": (F.Shift(F.Stretch(F.Huber(), -3), y), F.SortedL1(SEQUENCE), "huber"),
    "deviations": (F.Tilt(F.Shift(F.L1(), y), np.full(24, 0.4)), F.Zero(), "quantile"),
    "a level": (F.Shift(F.Quantile(0.2), y), F.Separable([F.L1(), F.Zero()], [4, 2]), "quantile"),
    "held": (F.Shift(F.Huber(), y), F.Separable([F.Point(), F.L2()], [2, 4]), "huber"),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_spelled_model_is_the_same_regression(name):
    f, g, loss = SPELLINGS[name]
    model = ld.Model(f, A, g, intercept=True)
    assert model.regression.loss.name == loss
    found = ld.solve(model)
    assert (found.verdict, found.method) == ("verified", "floats")
    assert found.value == pytest.approx(model.primal().solve("CLARABEL"), rel=1e-6)
    same = ld.solve(model.with_alpha(model.alpha))
    assert same.value == pytest.approx(found.value, rel=1e-9)


def test_only_an_exact_spelling_has_exact_answers():
    assert ld.Model(*SPELLINGS["constants"][:1], A, F.L1()).lasso is not None
    assert ld.Model(*SPELLINGS["stretched"][:1], A, F.L1()).lasso is None


def test_labels_in_another_order_count_in_a_model():
    frame = pd.DataFrame(A, [f"row {i}" for i in range(24)], list("abcdef"))
    response, weights = pd.Series(y, frame.index)[::-1], pd.Series(SEQUENCE, frame.columns)[::-1]
    plain = ld.solve(ld.lasso(A, y, 1, weights=SEQUENCE))
    for model in (
        ld.Model(F.Shift(F.SquaredNorm(), response), frame, F.L1(weights)),
        ld.lasso(frame, response, 1, weights=weights),
    ):
        x, p = pd.Series(plain.x, frame.columns)[::-1], pd.Series(plain.p, frame.index)[::-1]
        assert ld.solve(model).x == pytest.approx(plain.x)
        assert (model.value(x), ld.bounds(model, x, p).lower) == pytest.approx((plain.value,) * 2)
