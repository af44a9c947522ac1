import json
import math
from fractions import Fraction as F

import numpy as np
import pytest
from hypothesis import given, settings
from sklearn.datasets import load_diabetes
from sklearn.linear_model import lars_path
from textbook import Case, drawn, small_cases
from typer.testing import CliRunner

import lassodual as ld
from lassodual.cli import app
from lassodual.polyhedral.homotopy.floats import FloatSteps
from lassodual.polyhedral.homotopy.precise import PreciseSteps


def midpoints(path):
    ends = np.array([*(2 * path.knots[:1]), *path.knots, path.model.alpha])
    return (ends[1:] + ends[:-1]) / 2


def assert_events_match_supports(case, path):
    """Between knots the support is what the events say. Free columns have no events."""
    weights = np.array(case.keywords.get("weights", [1] * path.model.shape[1]))
    free = set(np.flatnonzero((weights == 0) & (not case.keywords.get("positive"))))
    middles = midpoints(path)
    assert (np.diff(path.knots) < 0).all()
    assert [event.alpha for event in path.events] == path.knots.tolist()
    for event, above, below in zip(path.events, middles, middles[1:], strict=False):
        before, after = (set(np.flatnonzero(path.at(alpha))) - free for alpha in (above, below))
        assert (set(event.enter), set(event.leave)) == (after - before, before - after)


def test_diabetes():
    A, y = load_diabetes(return_X_y=True)
    path = ld.path(ld.lasso(A, y - y.mean(), 0))
    assert len(path.knots) == 12
    assert path.knots[[0, -1]] == pytest.approx([949.435, 1.310], abs=5e-4)
    assert [event.enter[0] + 1 for event in path.events[:10]] == [3, 9, 4, 7, 2, 10, 5, 8, 6, 1]
    assert [(event.enter, event.leave) for event in path.events[10:]] == [((), (6,)), ((6,), ())]
    np.testing.assert_allclose(path.at(0), np.linalg.lstsq(A, y - y.mean())[0], rtol=1e-10)
    root = ld.path(ld.sqrt_lasso(A, y, 0, intercept=True))
    lengths = [np.linalg.norm(path.dual_at(knot)) for knot in path.knots]
    np.testing.assert_allclose(root.knots, path.knots / lengths, rtol=1e-10)


def test_ties_enter_together_and_a_twin_stays_out():
    path = ld.path(ld.lasso([[1, 0, 0, -1], [0, 1, 0, 0], [0, 0, 1, 0]], [3, 3, 1], 0.75))
    assert [(event.alpha, event.enter) for event in path.events] == [(3, (0, 1)), (1, (2,))]
    assert path.at(0.75).tolist() == [2.25, 2.25, 0.25, 0]
    assert path.dual_at(2).tolist() == [2, 2, 1]
    assert not path.at(1e300).any()


def test_the_square_root_path_curves_and_jumps():
    path = ld.path(ld.sqrt_lasso(np.eye(2), [3, 4], 0))
    assert path.knots == pytest.approx([0.8, math.sqrt(0.5)], rel=1e-15)
    assert [event.jump for event in path.events] == [False, True]
    assert path.at(0.75) == pytest.approx([0, 4 - 3 * 0.75 / math.sqrt(1 - 0.75**2)])
    assert path.at(0.7).tolist() == [3, 4]
    assert path.dual_at(0.5) == pytest.approx([0.5, 0.5])


def test_a_column_can_leave_in_the_last_jump():
    A = [[1, 1, 1, 0], [1, 0, 1, 1], [0, 0, 1, 1], [0, 1, 1, 0]]
    case = Case("sqrt", A, [1, 2, 1, 0], 0, {"positive": True})
    path = ld.path(case.model())
    assert path.events[-1].leave == (2,)
    assert_events_match_supports(case, path)


@settings(max_examples=150)
@given(small_cases())
def test_small_problems_with_ties(case):
    path = ld.path(case.model())
    assert_events_match_supports(case, path)
    for alpha in (float(case.alpha), *midpoints(path)):
        best = ld.exact(case.at(alpha).model())
        value = case.at(alpha).model().value(path.at(alpha), path.intercept_at(alpha))
        assert value == pytest.approx(float(best.value), abs=1e-12)
        A, y, bounds, *_ = (np.array(part, dtype=float) for part in case.at(alpha).data())
        p = path.dual_at(alpha)
        if case.loss == "squared":
            np.testing.assert_allclose(p, np.array(best.p, dtype=float), atol=1e-12)
        else:
            reach = p @ A if case.keywords["positive"] else np.abs(p @ A)
            assert max(p @ p - 1, *(reach - bounds), abs(p @ y - value)) < 1e-12


@pytest.mark.parametrize("loss", ["squared", "sqrt"])
@pytest.mark.parametrize("family", ld.instances.FAMILIES)
def test_every_family(family, loss):
    case = drawn(family, loss, len(family) % 4)
    path = ld.path(case.model())
    middles = midpoints(path)
    for alpha in (case.alpha, *middles[len(middles) // 2 :][:1]):
        best = ld.exact(case.at(alpha).model())
        p = np.array(best.p, dtype=float)
        if loss == "squared" or p @ p > 0.999:
            np.testing.assert_allclose(path.dual_at(alpha), p, atol=1e-9 * np.abs(p).max())
        verdict = ld.check(case.at(alpha).model(), path.at(alpha), rtol=1e-10).verdict
        assert verdict == "pass"


@pytest.mark.parametrize("loss", ["squared", "sqrt"])
@pytest.mark.parametrize("seed", [0, 2, 3])
@pytest.mark.parametrize("family", ["wide", "sparse"])
def test_floats_and_rationals_find_the_same_knots(family, seed, loss, monkeypatch):
    case = drawn(family, loss, seed).at(0)
    quick = ld.path(case.model())
    monkeypatch.setattr(FloatSteps, "usable", False)
    slow = ld.path(case.model())
    np.testing.assert_allclose(quick.knots, slow.knots, rtol=1e-9)
    assert list(map(str, quick.events)) == list(map(str, slow.events))
    assert_events_match_supports(case, quick)


def tied(kind, rows, cols):
    """Matrices in which some columns stay at their limits along whole pieces."""
    rng = np.random.default_rng(0)
    B, y = rng.integers(-3, 4, (rows, cols // 2)), rng.standard_normal(rows)
    levels = [np.eye(4)[rng.integers(4, size=rows)] for _ in range(cols // 4)]
    return {
        "means": (np.hstack([B, (B + np.roll(B, 1, axis=1)) / 2]), y, {}),
        "rounded means": (np.hstack([B / 7, (B / 7 + np.roll(B, 1, axis=1) / 7) / 2]), y, {}),
        "twins": (np.hstack([B, -B]), y, {}),
        "one-hot": (np.hstack(levels), y, {"intercept": True}),
        "blocks": (np.kron(np.eye(2), B[::2]), np.tile(y[::2], 2), {}),
    }[kind]


@pytest.mark.parametrize("loss", ["squared", "sqrt"])
@pytest.mark.parametrize("kind", ["means", "rounded means", "twins", "one-hot", "blocks"])
def test_floats_settle_lasting_ties(kind, loss, monkeypatch):
    A, y, keywords = tied(kind, 60, 240)
    case = Case(loss, A, y, 0, keywords)
    monkeypatch.delattr(PreciseSteps, "step")
    path = ld.path(case.model())
    assert_events_match_supports(case, path)
    assert kind != "twins" or max(j for event in path.events for j in event.enter) < 120
    for alpha in midpoints(path):
        x, p = path.at(alpha), path.dual_at(alpha)
        assert np.abs(p @ A).max() < alpha * (1 + 1e-8)
        np.testing.assert_allclose(p @ A[:, x != 0], alpha * np.sign(x[x != 0]), rtol=1e-8)
        r = y - A @ x - path.intercept_at(alpha)
        np.testing.assert_allclose(
            p * (1 if loss == "squared" else np.linalg.norm(r)), r, atol=1e-9
        )


def test_a_tie_that_is_only_rounding_is_undone_where_it_matters():
    a, b, y = np.random.default_rng(0).standard_normal((3, 900))
    model = ld.lasso(np.column_stack([a, b, (a + b) / 2]), y + a + b, 0)
    assert ld.path(model).at(0) == pytest.approx(np.array(ld.exact(model).x, float), rel=1e-9)


def test_a_working_set_misses_no_column():
    rng = np.random.default_rng(0)
    A = rng.standard_normal((60, 2000)) + rng.standard_normal((60, 1))
    y = rng.standard_normal(60)
    knots, _, X = lars_path(A, y, method="lasso", alpha_min=1e-3)
    path = ld.path(ld.lasso(A, y, 60e-3))
    np.testing.assert_allclose(path.knots, 60 * knots[:-1], rtol=1e-8)
    np.testing.assert_allclose(path.at(60e-3), X[:, -1], atol=1e-9)


@pytest.mark.parametrize(("loss", "a", "b"), [("squared", 1e-200, 1e-200), ("sqrt", 1e200, 1e200)])
def test_extreme_units(loss, a, b):
    path = ld.path(Case(loss, np.eye(2) * a, [3 * b, 4 * b], 0).model())
    assert path.at(0) == pytest.approx([3, 4])


def worst_case(size):
    """Mairal and Yu's construction (ICML 2012), whose path has (3^size + 1)/2 pieces."""
    A, y = [[F(1)]], [F(1)]
    for _ in range(size - 1):
        last = F(ld.path(ld.lasso(A, y, 0)).knots[-1])
        small = F(1, math.ceil(2 * (2 * len(y) + 1) / last))
        A, y = [*([*row, 2 * small] for row in A), [0] * len(y) + [small]], [*y, F(1)]
    return ld.lasso(A, y, 0)


def test_exponentially_many_knots_are_found_or_refused():
    model = worst_case(6)
    assert len(ld.path(model, max_knots=364).knots) == (3**6 - 1) // 2
    with pytest.raises(ld.InputError, match="more than 363 knots"):
        ld.path(model, max_knots=363)


def test_it_answers_only_down_to_the_models_alpha():
    with pytest.raises(ld.InputError, match="ends at alpha = 1"):
        ld.path(ld.lasso([[1]], [3], 1)).at(0.5)


def test_the_command(tmp_path):
    table, picture = tmp_path / "table.csv", tmp_path / "path.png"
    table.write_text("age,dose,y\n1,0,3\n0,1,4\n")

    def run(*options):
        result = CliRunner().invoke(app, ["path", str(table), "--target", "y", *options])
        assert result.exit_code == 0
        return result.stdout

    assert run().split()[-6:] == ["4", "dose", "enters", "3", "age", "enters"]
    assert "age enters, the solution jumps" in run("--loss", "sqrt", "--plot", str(picture))
    assert picture.read_bytes().startswith(b"\x89PNG")
    record = json.loads(run("--alpha", "3.5", "--json"))
    assert (record["knots"], record["columns"]) == ([4], ["age", "dose"])
    assert record["events"][0]["enter"] == [1]
