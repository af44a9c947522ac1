"""With a solver broken on purpose, every answer is right or refused."""

from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest
from flint import fmpq

import lassodual as ld
from lassodual.certify.optimality import Candidate, UnprovedError, confirm_threshold
from lassodual.polyhedral import faces, independence, lifting, optimum, pivots, solution_set
from lassodual.solvers.quadratic.active_set import Solver

RNG = np.random.default_rng(0)
A, Y = RNG.integers(-9, 10, (30, 45)), RNG.integers(-9, 10, 30)
TWINS = [[1, 2, 1, 0], [3, 1, 3, 0], [0, 1, 0, 0], [2, 2, 2, 0]], [4, 7, 1, 6]
MODELS = [
    ld.lasso([[2, 1], [1, 3], [0, 1]], [5, 4, 1], 1.5),
    ld.lasso(*TWINS, 1, weights=[1, 1, 1, 0], intercept=True),
    ld.sqrt_lasso(*TWINS, 0.75),
    ld.lasso(A, Y, 1),
    ld.lasso(np.hstack([A[:12, :9], A[:12, :9]]), Y[:12], 5, positive=True),
    ld.sqrt_lasso([[1, 0, 1], [0, 1, 1]], [3, 4], 0.25, weights=[1, 1, 2]),
]


def proved(model):
    proof = ld.prove(model)
    ends = np.array([proof.x_lower, proof.x_upper]).astype(np.float32).tolist()
    return proof.unique, proof.support, proof.signs.tolist(), ends


def solved(model):
    found = ld.exact(model)
    return found.value, round(model.value(np.array(found.x, float), float(found.intercept)), 8)


def threshold(model):
    return ld.interpolation_threshold(model)


@pytest.fixture(scope="module")
def truths():
    return {(verb, m): verb(m) for m in MODELS for verb in (proved, solved, threshold)}


def nothing(frame, basis, *_):
    return basis[:0], np.empty(0, dtype=object)


def changed(owner, name, change):
    original = getattr(owner, name)
    return owner, name, lambda *given, **named: change(original(*given, **named))


def floats_give(change):
    return changed(Solver, "solve", lambda point: point._replace(x=change(point.x)))


def without_first(found):
    return replace(found, columns=found.columns[1:], signs=found.signs[1:], x=found.x[1:])


LOST = floats_give(np.zeros_like)
BREAKAGES = {
    "floats find nothing": [LOST],
    "floats flip signs": [floats_give(np.negative)],
    "floats drop the least": [
        floats_give(lambda x: x * (abs(x) > np.min(abs(x[x != 0]), initial=9)))
    ],
    "no violators": [LOST, (faces.Frame, "violators", nothing)],
    "no suspects": [(faces.Frame, "suspects", lambda frame, basis, *_: basis[:0])],
    "no descent": [
        LOST,
        (optimum, "descend", lambda frame, face, alpha: face),
        (optimum, "rounds", lambda frame: range(3)),
    ],
    "a column lost": [LOST, changed(optimum, "_optimise", without_first)],
    "x off by 2⁻⁹⁹": [changed(faces.Frame, "x", lambda x: x + fmpq(1, 2**99))],
    "wrong intercept": [changed(faces.Frame, "intercept", lambda b: b + 1)],
    "weights doubled": [
        changed(faces.Frame, "weights", lambda w: 2 * w),
        (pivots, "rounds", lambda frame: range(30)),
        (optimum, "rounds", lambda frame: range(30)),
    ],
    "no kernel": [(solution_set.SolutionSet, "_kernel", lambda *_: {})],
    "no pushes": [(solution_set.SolutionSet, "_push", lambda *_: None)],
    "all independent": [(solution_set, "basis", lambda matrix: ([], list(range(matrix.shape[1]))))],
    "first face is last": [
        LOST,
        (import_module("lassodual.verbs.solve.threshold"), "last_face", lambda frame, face: face),
    ],
}


@pytest.mark.parametrize("name", BREAKAGES)
def test_no_false_claim(name, truths, monkeypatch):
    for breakage in BREAKAGES[name]:
        monkeypatch.setattr(*breakage)
    refusals = 0
    for (verb, model), truth in truths.items():
        try:
            assert verb(model) == truth
        except UnprovedError:
            refusals += 1
    # The float solver only suggests a start, and each other breakage is noticed.
    assert bool(refusals) != name.startswith("floats")


def test_a_wrong_exact_solve_is_refused(monkeypatch):
    rng = np.random.default_rng(0)
    model = ld.lasso(rng.integers(-9, 10, (90, 80)), rng.integers(-9, 10, 90), 0.5)
    assert np.array(ld.exact(model).x, float) == pytest.approx(ld.solve(model).x)
    monkeypatch.setattr(*changed(lifting, "solve", lambda x: x * (1 + fmpq(1, 2**300))))
    with pytest.raises(UnprovedError, match="Nothing is claimed"):
        ld.exact(model)
    with pytest.raises(UnprovedError):
        _ = ld.prove(model).certificate


def test_the_threshold_needs_the_least_dual_point_of_an_exact_fit():
    lasso, one, zero = ld.sqrt_lasso(np.eye(2), [3, 0], 1).lasso, fmpq(1), fmpq(0)
    fit = Candidate({0: 3 * one}, zero, (zero, zero))
    assert confirm_threshold(lasso, fit, Candidate({0: -one}, zero, (one, zero))) == 1
    # This p solves basis pursuit's dual too, but is not the shortest that does.
    with pytest.raises(UnprovedError):
        confirm_threshold(lasso, fit, Candidate({0: -one}, zero, (one, one)))
    # This line meets the squared loss's path at α = ¼, but ends in no exact fit.
    with pytest.raises(UnprovedError):
        confirm_threshold(
            lasso, fit._replace(x={0: fmpq(11, 4)}), Candidate({0: zero}, zero, (one, zero))
        )


@pytest.mark.parametrize(
    "prime", [10**18 + 9, 2147483629, 2**61 - 1, pytest.param(independence.PRIME, id="drawn")]
)
def test_no_prime_is_special(prime):
    for model in (ld.lasso([[prime]], [1], 1), ld.lasso([[1, 1], [0, prime]], [1, 5], 0)):
        proof = ld.prove(model)
        assert proof.unique
        assert ld.check_certificate(proof.certificate).verdict == "pass"


@pytest.mark.parametrize("verb", [ld.exact, ld.prove, ld.path, ld.interpolation_threshold])
def test_other_models_are_refused_by_name(verb):
    A, y = np.eye(2), [0, 1]
    for model in (
        ld.Model(ld.functions.Huber(1.0), A, ld.functions.L2()),
        ld.regression(A, y, 0.1, "logistic"),
        ld.regression(A, y, 0.1, ld.losses.Quantile(0.5)),
        ld.regression(A, y, 0.1, penalty=ld.penalties.Group([2])),
        ld.regression(A, y, 0.1, penalty=ld.penalties.Slope([2, 1])),
        ld.regression(A, A, 0.1, penalty="multitask"),
    ):
        with pytest.raises(ld.InputError, match=verb.__name__):
            verb(model)
