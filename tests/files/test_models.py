"""Every loss and penalty in the commands, in instance files and in the families."""

import json
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from sklearn import linear_model

import lassodual as ld
from lassodual.losses import Huber, Quantile
from lassodual.penalties import Group, Slope

LOSSES, PENALTIES = list(ld.losses.BY_NAME), list(ld.penalties.BY_NAME)
RNG = np.random.default_rng(3)
FRAME = pd.DataFrame(RNG.standard_normal((30, 4)), columns=list("abcd"))
Y = FRAME.a - FRAME.c + RNG.standard_normal(30)
THIRD = Fraction(1, 3)


@pytest.fixture
def solve(run, tmp_path):
    def solve(options, **responses):
        FRAME.assign(**responses).to_csv(tmp_path / "t.csv", index=False)
        line = f"solve {tmp_path}/t.csv --alpha 2 --intercept {options}"
        (status, out, err), (_, text, _) = run(f"{line} --json"), run(line)
        assert (status, err) == (0, "")
        return json.loads(out), text

    return solve


def test_labels_are_solved_as_a_peer_solves_them(solve):
    y = np.where(Y > 0, "yes", "no")
    found, text = solve("--loss logistic", y=y)
    peer = linear_model.LogisticRegression(
        C=0.5, l1_ratio=1, solver="saga", tol=1e-10, max_iter=9999
    )
    assert found["x"] == pytest.approx(peer.fit(FRAME, y).coef_[0], abs=1e-4)
    assert (found["labels"], "y = yes over y = no" in text) == (["no", "yes"], True)
    y = np.array(["low", "mid", "high"])[np.digitize(Y, [-1, 1])]
    found, text = solve("--loss multinomial", y=y)
    np.testing.assert_allclose(found["x"], peer.fit(FRAME, y).coef_.T, atol=1e-4)
    assert text.splitlines()[2].split() == found["labels"] == list(peer.classes_)


def test_tasks_are_solved_as_a_peer_solves_them(solve):
    found, text = solve("--penalty multitask --target v --target u", u=Y, v=Y**2)
    peer = linear_model.MultiTaskLasso(2 / 30, tol=1e-12).fit(FRAME, np.c_[Y**2, Y])
    np.testing.assert_allclose(found["x"], peer.coef_.T, atol=1e-4)
    assert text.splitlines()[2].split() == ["v", "u"]


@pytest.mark.parametrize(
    ("options", "keywords"),
    [
        ("--loss huber --delta 0.3 --l2 4", {"loss": Huber(0.3), "l2": 4}),
        ("--loss quantile --tau 0.8", {"loss": Quantile(0.8)}),
        ("--penalty group --groups 3,1", {"penalty": Group([3, 1])}),
        ("--groups 2", {"penalty": Group([2, 2])}),
        ("--groups [[0,3],[1,2]]", {"penalty": Group([[0, 3], [1, 2]])}),
        ("--groups {}/groups.txt", {"penalty": Group([[0, 3], [1, 2]])}),
        ("--groups 2 --weights {}/w.txt", {"penalty": Group([2, 2]), "weights": [0, 3]}),
        ("--sequence 4,3,3,1", {"penalty": Slope([4, 3, 3, 1])}),
        ("--penalty slope", {"penalty": Slope([2.2414027, 1.959964, 1.7804643, 1.6448536])}),
    ],
)
def test_the_options_state_the_model(solve, options, keywords, tmp_path):
    (tmp_path / "groups.txt").write_text("d 7\nb 2\nc 2\na 7\n")
    (tmp_path / "w.txt").write_text("0 3\n")
    expected = ld.solve(ld.regression(FRAME, Y, 2, intercept=True, **keywords)).value
    assert solve(options.format(tmp_path), y=Y)[0]["value"] == pytest.approx(expected, rel=1e-7)


def test_a_held_column_is_named(run, tmp_path):
    shares = {"A": [[0.8, 0.2], [0.6, 0.4], [0.5, 0.5], [0.8, 0.2]], "y": [2, 8, 3, 9]}
    (tmp_path / "m.json").write_text(json.dumps(shares | {"alpha": 0, "intercept": True}))
    status, out, err = run(f"solve {tmp_path}/m.json")
    assert (status, "held at zero: '2'" in err, "Warning" in err) == (0, True, False)
    assert float(out.split("With 2 held at zero:")[1].split()[0]) == pytest.approx(487 / 27)


def test_a_factor_is_a_group(solve):
    kind = np.resize(["u", "v", "w"], 30)
    A = FRAME.assign(v=kind == "v", w=kind == "w")
    model = ld.regression(A, Y + 3 * A.v, 2, penalty=Group([1, 1, 1, 1, 2]), intercept=True)
    found, _ = solve("--penalty group --factor kind", kind=kind, y=Y + 3 * A.v)
    assert found["value"] == pytest.approx(ld.solve(model).value)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("solve {} --target kind --drop y", "--loss"),
        ("solve {} --drop kind --loss logistic", "two labels"),
        ("solve {} --drop kind --penalty group", "--groups"),
        ("solve {} --drop kind --groups 3", "miss"),
        ("solve {} --drop kind --groups 2,x", "--groups"),
        ("solve {} --drop kind --delta 2", "--delta is for --loss huber"),
        ("solve {} --drop kind --penalty l1 --groups 2", "--groups is for --penalty group"),
        ("solve {} --drop kind --penalty ridge", "slope"),
        ("solve {} --drop kind --l2 1 --convention sklearn", "--l1-ratio"),
        ("solve problems/no-half.json --penalty slope", "l1 penalty"),
        ("verify --tau 0.5", "--tau is for --loss quantile"),
        ("verify --loss quantile --tau 2", "tau"),
        ("verify --groups 2,3 --cols 7", "5 columns"),
    ],
)
def test_bad_options_are_named(run, line, words, tmp_path):
    FRAME.assign(y=Y, kind="u").to_csv(tmp_path / "t.csv", index=False)
    status, out, err = run(line.format(f"{tmp_path}/t.csv --alpha 1"))
    assert (status, out, words in err) == (2, "", True)


def test_a_campaign_takes_every_model_in_turn(run):
    status, out, _ = run("verify --loss all --penalty all --rows 9 --cols 3 --count 1 --json")
    found = [(record["loss"], record["penalty"]) for record in map(json.loads, out.splitlines())]
    assert (status, found) == (0, [(loss, penalty) for penalty in PENALTIES for loss in LOSSES])


def test_a_campaign_keeps_its_parameters_and_resumes(run, tmp_path):
    line = f"verify --loss quantile --tau 0.3 --groups 2,1 --rows 9 --output {tmp_path}/c"
    record = json.loads(run(f"{line} --count 1 --json")[1])
    assert (record["loss"], record["penalty"], record["cols"]) == ("quantile", "group", 3)
    assert json.loads(run(f"{record['command']} --json")[1]) == record
    assert run(f"{line} --count 2")[1].count("quantile+group") == 2
    assert "other settings" in run(f"{line} --count 2 --tau 0.4")[2]


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("loss", LOSSES)
def test_every_family_draws_for_every_model(loss, penalty):
    for drawn in ld.instances.sample(loss=loss, penalty=penalty):
        model = drawn.model()
        assert (model.regression.loss.name, model.regression.penalty.name) == (loss, penalty)
        assert (model.alpha > 0) == (
            drawn.family != "alpha-zero"
        ) or drawn.family == "alpha-breakpoint"


@pytest.mark.parametrize("size", [(1, 1), (2, 9), (20, 50), (20, 20), (50, 3)])
@pytest.mark.parametrize("loss", ["logistic", "multinomial", "poisson"])
def test_an_unpenalised_instance_has_an_optimum(loss, size):
    """It has one if and only if some dual point is strictly inside the conjugate's domain."""
    for seed in range(3):
        model = ld.instances.draw("alpha-zero", seed, loss, *size).model()
        y, outputs = model.y.ravel(order="F"), np.eye(model.tasks or 1)
        equalities = np.kron(outputs, model.A.T)
        if loss == "multinomial":
            equalities = np.vstack(
                [equalities, np.kron(np.ones(len(outputs)), np.eye(len(model.y)))]
            )
        means = linprog(
            0 * y,
            A_eq=equalities,
            b_eq=equalities @ y,
            bounds=(1e-4, None if loss == "poisson" else 1 - 1e-4),
        )
        assert means.success


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("loss", ["sqrt", "logistic", "multinomial"])
def test_alpha_max_is_where_the_solution_becomes_zero(loss, penalty):
    model = ld.instances.draw("alpha-max", 1, loss, 12, 5, penalty=penalty).model()
    sides = [ld.solve(model.with_alpha(share * model.alpha)).x for share in (0.99, 1.01)]
    assert [np.abs(x).max() > 1e-5 for x in sides] == [True, False]


def test_hubers_threshold_is_in_the_units_of_y_unless_it_is_given():
    drawn = ld.instances.draw("huge-y", 0, "huber")
    assert 0.1 < drawn.loss.delta.value / drawn.y.std() < 10
    assert ld.instances.draw("huge-y", 0, Huber(2)).loss.delta.value == 2


SMALL = FRAME.iloc[:5, :3]
MODELS = [
    {"y": list("babab"), "loss": "logistic", "sample_weight": [0, 1, 2, THIRD, 1]},
    {"y": ["1/3", "10", "9", "9", "10"], "loss": "multinomial", "penalty": "multitask"},
    {"y": [1, 1, 1, 1, 1], "loss": "logistic", "intercept": False},
    {"y": [0, 1, 5, 2, THIRD], "loss": "poisson", "penalty": Slope([1, THIRD, 0]), "l2": THIRD},
    {"y": Y[:5], "loss": Huber(THIRD), "penalty": Group([[2, 0], [1]]), "weights": [np.inf, THIRD]},
    {"y": Y[:5], "loss": Quantile(0.1), "positive": True, "weights": [1, np.inf, 0]},
    {"y": FRAME.iloc[:5, 2:], "loss": "sqrt", "penalty": "multitask"},
    {"y": Y[:5], "loss": "sqrt", "l2": 1},
]


@pytest.mark.parametrize("keywords", MODELS)
def test_a_file_holds_every_model(keywords, tmp_path):
    model = ld.regression(SMALL, alpha=0.1, **{"intercept": True} | keywords)
    ld.files.save(model, tmp_path / "m.json.gz")
    ld.files.save(loaded := ld.files.load(tmp_path / "m.json.gz"), tmp_path / "m.json")
    case = json.loads((tmp_path / "m.json").read_text(), parse_constant=pytest.fail)
    assert (case["version"], loaded.labels, loaded.intercept) == (2, model.labels, model.intercept)
    for part in ("loss", "penalty"):
        assert (
            getattr(loaded.regression, part).parameters
            == getattr(model.regression, part).parameters
        )
    assert np.array_equal(loaded.regression.y.fractions(), model.regression.y.fractions())
    for x in RNG.standard_normal((4, *model.x_shape)) * (RNG.random((4, *model.x_shape)) < 0.6):
        assert loaded.value(x) == model.value(x)
    for x in np.eye(3) if model.tasks is None else ():
        assert loaded.value(x) == model.value(x)
