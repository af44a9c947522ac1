"""`check_dual` on duals written by hand, right and wrong."""

import json
import re

import cvxpy as cp
import numpy as np
import pytest

import lassodual as ld
from lassodual import functions as F


def dual(objective=None, feasible=None, sense=cp.Maximize, scale=1.0):
    """The textbook's dual of the Lasso, with a part replaced."""
    objective = objective or (lambda y, p: y @ p - cp.sum_squares(p) / 2)
    feasible = feasible or (lambda A, p, a: [cp.norm_inf(A.T @ p) <= a])

    def candidate(A, y, alpha):
        p = scale * cp.Variable(len(y))
        return cp.Problem(sense(objective(y, p)), feasible(A, p, alpha))

    return candidate


def sqrt_dual(norm=2, radius=1, **keywords):
    def feasible(A, p, a):
        return [cp.abs(A.T @ p) <= a, *([cp.norm(p, norm) <= radius] if norm else [])]

    return dual(lambda y, p: y @ p, feasible, **keywords)


def distance(y, p):
    return y @ y / 2 - cp.norm(y - p) ** 2 / 2


def in_the_primal_variable(A, y, alpha):
    x = cp.Variable(A.shape[1])
    objective = cp.Maximize((y @ y - cp.sum_squares(A @ x)) / 2)
    return cp.Problem(objective, [cp.abs(A.T @ (y - A @ x)) <= alpha])


def in_a_large_ball(A, y, alpha):
    v = cp.Variable(len(y))
    feasible = [cp.abs(A.T @ v) <= 1e6 * alpha, cp.sum_squares(v) <= 1e12]
    return cp.Problem(cp.Maximize(y @ v / 1e6), feasible)


def primal(A, y, alpha):
    x = cp.Variable(A.shape[1])
    return cp.Problem(cp.Minimize(cp.sum_squares(A @ x - y) / 2 + alpha * cp.norm1(x)))


def lasso_with(**keywords):
    return lambda A, y, alpha: ld.lasso(A, y, alpha, **keywords)


def power(A, y, alpha):
    return ld.power_lasso(A, y, alpha, 2)


def mean_loss(A, y, alpha):
    return ld.Model(F.Scale(1 / len(y), F.Shift(F.SquaredNorm(), y)), A, alpha * F.L1())


def ridge_in_l2(A, y, alpha):
    return ld.Model(F.Shift(F.SquaredNorm(), y), A, F.Scale(alpha, F.L2()))


WEIGHTS = np.array([0.0, 1, 2, 3, 0.5])
RIGHT = {
    "textbook": (ld.lasso, dual()),
    "negated": (ld.lasso, dual(distance, scale=-1)),
    "tiny variable": (ld.lasso, dual(distance, scale=1e9)),
    "huge variable": (ld.lasso, dual(distance, scale=-1e-9)),
    "Osborne's": (ld.lasso, in_the_primal_variable),
    "square root": (ld.sqrt_lasso, sqrt_dual(scale=-1e6)),
    "squared radius": (ld.sqrt_lasso, in_a_large_ball),
    "power 2": (power, dual(lambda y, p: -cp.sum_squares(p) / 4 - p @ y)),
    "five weights": (
        lasso_with(weights=WEIGHTS),
        dual(feasible=lambda A, p, a: [cp.abs(A.T @ p) <= a * WEIGHTS]),
    ),
    "intercept and signs": (
        lasso_with(intercept=True, positive=True),
        dual(feasible=lambda A, p, a: [A.T @ p <= a, cp.sum(p) == 0]),
    ),
    "general": (ridge_in_l2, dual(feasible=lambda A, p, a: [cp.norm(A.T @ p) <= a])),
}


def bounded(norm=np.inf, factor=1.0):
    return dual(feasible=lambda A, p, a: [cp.norm(A.T @ p, norm) <= factor * a])


def nearest(y, p):
    return cp.sum_squares(y - p)


WRONG = [
    (ld.lasso, dual(lambda y, p: -nearest(y, p) / 2), "constant is dropped: .* ½‖y‖²"),
    (ld.lasso, dual(lambda y, p: distance(y, p) + 1e-3), "constant is too large"),
    (ld.lasso, dual(lambda y, p: 1.01 * distance(y, p)), "objective is 1.01 times"),
    (ld.lasso, dual(lambda y, p: y @ y / 2 - nearest(y, p)), "objective is 2 times"),
    (ld.lasso, dual(lambda y, p: y @ p - cp.sum_squares(p)), "quadratic term: it is 2 times"),
    (ld.lasso, dual(lambda y, p: 2 * y @ p - cp.sum_squares(p) / 2), "on y: it is 2 times"),
    (ld.lasso, bounded(factor=1.001), "dual at 1.001·α"),
    (ld.lasso, bounded(factor=0.5), "dual at 0.5·α"),
    (ld.lasso, bounded(factor=2), "dual at 2·α"),
    (ld.lasso, lambda A, y, a: dual()(A, y, len(y) * a), "dual at n·α"),
    (ld.lasso, lambda A, y, a: dual()(A, y, a / len(y)), "dual at α/n"),
    (ld.lasso, dual(lambda y, p: y @ p - len(y) * cp.sum_squares(p) / 2), "term: it is n times"),
    (mean_loss, dual(), "quadratic term: this is the dual for the loss ½"),
    (ld.lasso, lambda A, y, a: dual()(A, y, 1), "α is missing"),
    (ld.lasso, dual(feasible=lambda A, p, a: [cp.abs(p) <= a]), "A is missing"),
    (ld.lasso, lambda *data: ld.lasso(*data, intercept=True).dual(), "constraint is extra"),
    (ld.lasso, bounded(1), "Wrong norm: Aᵀp is bounded in ℓ1"),
    (ld.lasso, bounded(2), "Wrong norm: Aᵀp is bounded in ℓ2"),
    (ld.lasso, dual(feasible=lambda A, p, a: []), "missing: the one on Aᵀp"),
    (ld.lasso, dual(feasible=lambda A, p, a: [A.T @ p <= a]), "one-sided"),
    (ld.lasso, dual(feasible=lambda A, p, a: [A.T @ p >= -a], scale=1e7), "one-sided"),
    (ld.lasso, dual(lambda y, p: -nearest(y, p) / 2, lambda A, p, a: [A.T @ p <= a]), "sided.*con"),
    (ld.lasso, dual(feasible=lambda A, p, a: [cp.abs(A @ p) <= a]), "where Aᵀ belongs"),
    (
        ld.lasso,
        dual(feasible=lambda A, p, a: [cp.abs(A.T @ p) <= a, p <= 20]),
        "extra: without `.*p <= 20`",
    ),
    (ld.lasso, dual(sense=cp.Minimize), "concave objective is minimised"),
    (ld.lasso, dual(lambda y, p: -distance(y, p), sense=cp.Minimize), "minimised.*wrong sign"),
    (ld.lasso, dual(nearest, sense=cp.Minimize), "projection"),
    (ld.lasso, lambda *data: -primal(*data), "primal, negated"),
    (ld.lasso, primal, "form of the primal"),
    (ld.lasso, dual(nearest), "not convex .* objective"),
    (ld.lasso, dual(feasible=lambda A, p, a: [cp.norm1(p) >= a]), "not convex .* constraints"),
    (ld.lasso, lambda A, y, a: cp.Problem(cp.Maximize(primal(A, y, a).solve())), "no variable"),
    (ld.lasso, lambda A, y, a: 1 / 0, "raises ZeroDivisionError"),
    (ld.lasso, lambda A, y, a: None, "returns NoneType"),
    (ld.lasso, sqrt_dual(), "Wrong loss"),
    (power, dual(), "Wrong factor"),
    (ld.sqrt_lasso, sqrt_dual(None), "missing: the one on p alone"),
    (ld.sqrt_lasso, sqrt_dual(np.inf), "Wrong norm: p is bounded in ℓ∞"),
    (ld.sqrt_lasso, sqrt_dual(radius=1.01), "bound on ‖p‖₂: it is 1.01 times"),
    (lasso_with(intercept=True), dual(), "intercept"),
    (lasso_with(positive=True), dual(), "x ≥ 0"),
    (lasso_with(l2=0.5), dual(), "ridge term is missing"),
    (lasso_with(l2=0.5), lambda *data: ld.lasso(*data, l2=1).dual(), "dual at 2·l2"),
    (lasso_with(weights=WEIGHTS), dual(), "weights are missing"),
    (ridge_in_l2, dual(), "Wrong norm: Aᵀp is bounded in ℓ∞"),
]


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_dual_is_consistent(name):
    result = ld.check_dual(*RIGHT[name])
    assert (result.verdict, result.counterexample) == ("consistent", None)
    assert result.agreed >= 20


@pytest.mark.parametrize(("build", "candidate", "hint"), WRONG, ids=[row[2] for row in WRONG])
def test_a_wrong_dual_fails_with_its_hint(build, candidate, hint):
    result = ld.check_dual(build, candidate)
    assert result.verdict == "fail"
    assert re.search(hint, result.diagnosis), result.diagnosis
    assert result.counterexample.A.size <= 30


def packing(A, b, _):
    x = cp.Variable(A.shape[1])
    return cp.Problem(cp.Maximize(cp.sum(x)), [A @ x <= b, x >= 0])


def standard(A, y, _):
    x = cp.Variable(A.shape[1])
    return cp.Problem(cp.Minimize(np.arange(1, x.size + 1) @ x), [A @ x == y, x >= 0])


def svm(A, y, C):
    w, b = cp.Variable(A.shape[1]), cp.Variable()
    hinge = cp.sum(cp.pos(1 - cp.multiply(np.sign(y), A @ w + b)))
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + C * hinge))


def entropy(A, b, _):
    x = cp.Variable(A.shape[1])
    return cp.Problem(cp.Maximize(cp.sum(cp.entr(x))), [A @ x <= b, cp.sum(x) == 1])


def written(sense, objective, constraints, **attributes):
    def candidate(A, y, alpha):
        p = cp.Variable(len(y), name="p", **attributes)
        return cp.Problem(sense(objective(A, y, p)), constraints(A, y, alpha, p))

    return candidate


def covering(constraints, sense=cp.Minimize, sign=1):
    return written(sense, lambda A, b, p: sign * b @ p, lambda A, b, _, p: constraints(A.T @ p, p))


def prices(extra, **attributes):
    def constraints(A, y, _, p):
        return [A.T @ p <= np.arange(1, A.shape[1] + 1), *extra(p)]

    return written(cp.Maximize, lambda A, y, p: y @ p, constraints, **attributes)


def margins(half=2, sign=1, upper=1, balanced=True):
    def objective(A, y, p):
        return sign * cp.sum(p) - cp.sum_squares(A.T @ cp.multiply(np.sign(y), p)) / half

    def constraints(A, y, C, p):
        return [p >= 0, p <= upper * C] + [np.sign(y) @ p == 0] * balanced

    return written(cp.Maximize, objective, constraints)


def pursuit(A, y, _):
    x = cp.Variable(A.shape[1])
    return cp.Problem(cp.Minimize(cp.norm1(x)), [A @ x == y])


def ball(norm, **attributes):
    return written(
        cp.Maximize, lambda A, y, p: y @ p, lambda A, y, _, p: [norm(A.T @ p) <= 1], **attributes
    )


def partition_function(A, y, p):
    return y @ p + cp.log_sum_exp(-A.T @ p)


def mean_dual(A, y, a):
    return dual(lambda y, p: y @ p - len(y) * cp.sum_squares(p) / 2)(A, y, a)


PROBLEMS = [
    (packing, covering(lambda v, p: [v >= 1, p >= 0]), None),
    (packing, covering(lambda v, p: [v >= 1, p >= 0], cp.Maximize, -1), "wrong sign: minimise"),
    (packing, covering(lambda v, p: [v >= 1]), "missing: with `p` ≥ 0"),
    (packing, covering(lambda v, p: [v <= 1, p >= 0]), "relation: with ≥"),
    (standard, prices(lambda p: []), None),
    (standard, prices(lambda p: [p >= 0]), "extra: without `0 <= p`, it passes"),
    (standard, prices(lambda p: [], nonneg=True), "extra: without `p` ≥ 0, it passes"),
    (standard, prices(lambda p: [p >= 0, p <= 0.1]), "falls short .* No constant"),
    (svm, margins(), None),
    (svm, margins(sign=-1), "other sign on .*sum\\(p\\)"),
    (svm, margins(balanced=False), "missing: with `p` orthogonal to sign"),
    (svm, margins(upper=3), r"`p <= \(3 \* alpha\)` multiplied by 3,"),
    (pursuit, ball(cp.norm2), r"Wrong norm: with the ℓ∞ norm for `norm\(A.T @ p\)`"),
    (pursuit, ball(cp.norm_inf, integer=True), "has an integer or boolean variable"),
    (
        entropy,
        written(
            cp.Minimize, lambda A, y, p: partition_function(-A, y, p), lambda A, y, _, p: [p >= 0]
        ),
        r"other sign on .* in `log_sum_exp\(A.T @ p\)`",
    ),
    (svm, margins(half=1), "in the objective multiplied by 0.5"),
    (entropy, written(cp.Minimize, partition_function, lambda *_: [], nonneg=True), None),
]


@pytest.mark.parametrize(("build", "candidate", "hint"), PROBLEMS)
def test_the_dual_of_a_cvxpy_problem(build, candidate, hint):
    as_model = [lambda *data: ld.from_cvxpy(build(*data))] * (build in (packing, standard))
    for each in (build, *as_model):
        result = ld.check_dual(each, candidate, shapes=[(2, 3), (4, 4), (3, 5)])
        assert result.verdict == ("fail" if hint else "consistent")
        assert re.search(hint or "evidence", result.diagnosis), result.diagnosis
        assert "α" not in result.diagnosis


def test_other_units_are_named_by_n():
    result = ld.check_dual(lambda *data: ld.conventions.model("sklearn", *data), mean_dual)
    assert re.search("1/n times .* other units", result.diagnosis)


def test_the_counterexample_reproduces():
    candidate = bounded(2)
    result = ld.check_dual(ld.lasso, candidate)
    found = result.counterexample
    data = found.A, found.y, found.alpha
    assert primal(*data).solve(cp.CLARABEL) == pytest.approx(found.primal_value)
    assert candidate(*data).solve(cp.CLARABEL) == pytest.approx(found.dual_value)
    assert json.loads(result.to_json())["counterexample"]["A"] == found.A.tolist()
    assert "primal_value" in repr(result)


def test_one_answer_does_not_touch_the_next():
    def vandal(A, y, alpha):
        A[:], y[:] = 0, 0
        np.seterr(all="raise")
        raise SystemExit

    before = np.geterr()
    result = ld.check_dual(ld.lasso, vandal)
    assert result.verdict == "fail"
    assert result.counterexample.A.all()
    assert np.geterr() == before


def test_a_value_that_the_solver_cannot_settle_is_not_blamed_on_the_student(monkeypatch):
    monkeypatch.setattr(
        "lassodual.verbs.check_dual.optimum.estimates", lambda _: [1.0, 2.0, 3.0, 4.0]
    )
    assert ld.check_dual(ld.lasso, dual()).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("build", "keywords", "cause"),
    [
        (ld.lasso([[1]], [1], 1), {}, "function of"),
        (lambda *_: None, {}, "must return a model"),
        (ld.power_lasso, {}, "raised on every shape"),
        (ld.lasso, {"shapes": (3, 4)}, "list of"),
        (ld.lasso, {"seed": -1}, "seed"),
    ],
)
def test_the_teachers_mistakes_are_input_errors(build, keywords, cause):
    with pytest.raises(ld.InputError, match=cause):
        ld.check_dual(build, dual(), **keywords)
