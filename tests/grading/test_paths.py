"""Whole paths, and the forms in which answers come: labelled, exact, from CVXPY and in files."""

import json
import shlex

import cvxpy as cp
import glmnet_fits
import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model as lm

import lassodual as ld
from lassodual.cli import main

RNG = np.random.default_rng(2)
N = 40
A = (RNG.standard_normal((N, 6)) + 0.4) * RNG.uniform(0.5, 3, 6)
Y = A @ [3, -2, 1.5, 0, 1, -1] + 5 + RNG.standard_normal(N)
FRAME = pd.DataFrame(A, columns=list("abcdef"))
TIGHT = {"tol": 1e-13, "max_iter": 10**5}
ALPHAS, X, _ = lm.lasso_path(A, Y, alphas=12, **TIGHT)
FIT = lm.Lasso(0.3, **TIGHT).fit(A, Y)
MODEL = ld.lasso(FRAME, Y, 0.3 * N, intercept=True)


def test_a_path_passes_in_either_units():
    model = ld.lasso(A, Y, 1)
    result = ld.check_path(model, N * ALPHAS, X)
    assert (result.verdict, result.diagnosis, len(result.results)) == ("pass", "", 12)
    assert ld.check_path(model, ALPHAS, X, convention="sklearn").verdict == "pass"
    alphas, net, _ = lm.enet_path(A, Y, l1_ratio=0.25, alphas=5, **TIGHT)
    assert (
        ld.check_path(ld.lasso(A, Y, 1, l2=3), alphas, net, convention="sklearn").verdict == "pass"
    )


def test_a_path_of_matrices():
    tasks = np.column_stack([Y, Y - 4 * A[:, 3]])
    alphas, coefs, _ = lm.lasso_path(A, tasks, alphas=4, **TIGHT)
    model = ld.regression(A, tasks, 1, penalty="multitask")
    assert ld.check_path(model, N * alphas, coefs).verdict == "pass"


def test_wrong_paths():
    model = ld.lasso(A, Y, 1)
    result = ld.check_path(model, ALPHAS, X)
    assert (result.verdict, result.causes) == ("fail", ("alpha-times-n",))
    assert json.loads(result.to_json())["cause"] == "alpha-times-n"
    one = ld.check_path(model, N * ALPHAS, X * np.where(np.arange(12) == 7, 1.05, 1))
    assert [each.verdict == "fail" for each in one.results] == [k == 7 for k in range(12)]
    with pytest.raises(ld.InputError, match=r"shape \(6, 12\)"):
        ld.check_path(model, ALPHAS, X.T)


def test_near_misses_say_which_tolerance_passes():
    model, near = ld.lasso(A, Y, 1), X * (1 + 1e-3 * RNG.standard_normal(X.shape))
    words = ld.check_path(model, N * ALPHAS, near).diagnosis
    rtol = float(words.partition("Each is a near miss, and passes with rtol=")[2].split(". ")[0])
    assert ld.check_path(model, N * ALPHAS, near, rtol=rtol).verdict == "pass"
    assert ld.check_path(model, N * ALPHAS, near, rtol=rtol / 1.2).verdict == "fail"


def test_a_near_miss_does_not_speak_for_an_answer_that_is_further_off():
    """glmnet's ridge path starts with 1e-36 for every coefficient."""
    alphas = [900.0, 30.0, 10.0, 3.0]
    ridges = [lm.Ridge(N * each, fit_intercept=False).fit(A, Y).coef_ for each in alphas]
    path = np.transpose(ridges) * [1e-36, 1, 1, 1] * (1 + 5e-3 * np.cos(np.arange(6) ** 2))[:, None]
    words = ld.check_path(ld.lasso(A, Y, 0, l2=1), alphas, path, None, 1e-7, convention="sklearn")
    assert "4 of the 4 answers fail. Each of 3 is a near miss" in words.diagnosis
    assert "At the penalty 900: x is all zeros, up to rounding" in words.diagnosis


def test_labels_count():
    x = pd.Series(FIT.coef_, FRAME.columns)[::-1]
    assert ld.check(MODEL, x).verdict == "pass"
    assert ld.check(MODEL, x.to_numpy()).verdict == "fail"
    for shift, verdict in ((0, "pass"), (1, "fail")):
        whole = pd.concat([x, pd.Series({"const": FIT.intercept_ + shift})])
        assert ld.check(MODEL, whole).verdict == verdict
        with_ones = ld.lasso(FRAME.assign(const=1.0), Y, 0.3 * N, intercept=True)
        assert ld.check(with_ones, whole).verdict == verdict


def test_a_cvxpy_problem_in_its_own_variables():
    head, tail, b = cp.Variable(2), cp.Variable(4), cp.Variable()
    misfit = cp.sum_squares(A[:, :2] @ head + A[:, 2:] @ tail + b - Y) / (2 * N)
    problem = cp.Problem(cp.Minimize(misfit + 0.3 * (cp.norm1(tail) + cp.norm1(head))))
    values = {head: FIT.coef_[:2], tail: FIT.coef_[2:], b: FIT.intercept_}
    assert ld.check(ld.from_cvxpy(problem), values).verdict == "pass"
    assert ld.check(problem, values | {head: 1.05 * values[head]}).verdict == "fail"
    with pytest.raises(ld.InputError, match="value"):
        ld.check(problem)
    problem.solve(cp.CLARABEL)
    assert ld.check(problem).verdict == "pass"


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    FRAME.assign(y=Y).to_csv("data.csv", index=False)

    def run(line):
        monkeypatch.setattr("sys.argv", ["lassodual", "check", *shlex.split(line)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run


def test_the_command_takes_a_path(run):
    pd.DataFrame(X, FRAME.columns, [f"s{k}" for k in range(12)]).to_csv("path.csv")
    pd.DataFrame(X, FRAME.columns, ALPHAS).to_csv("headed.csv")
    np.savetxt("lambda.txt", ALPHAS)
    line = "data.csv --convention glmnet --no-standardize --coef"
    status, out, err = run(f"{line} path.csv --lambda lambda.txt")
    assert (status, "12 of 12" in out, "intercept by default" in err) == (0, True, True)
    assert run(f"{line} path.csv --lambda {','.join(map(str, ALPHAS))}")[0] == 0
    assert run(f"{line} headed.csv")[0] == 0
    assert json.loads(run("data.csv --coef headed.csv --json")[1])["cause"] == "alpha-times-n"
    for penalties in ("", "--alpha 1,2"):
        status, _, err = run(f"data.csv --coef path.csv {penalties}")
        assert (status, "12 answers" in err) == (2, True)


def test_the_command_identifies_without_a_penalty(run):
    pd.Series([FIT.intercept_, *FIT.coef_], ["(Intercept)", *FRAME]).to_csv("coef.csv")
    status, out, _ = run("data.csv --coef coef.csv")
    assert (status, "Lasso(alpha=0.3, fit_intercept=True)" in out) == (0, True)
    assert run("data.csv --coef coef.csv --l1-ratio 0.5")[0] == 2


def test_the_command_identifies_a_fit_to_labels(run):
    y = np.where(Y + 8 * np.cos(np.arange(N) ** 2) > 5, "yes", "no")
    FRAME.assign(y=y).to_csv("data.csv", index=False)
    np.savetxt("coef.txt", lm.LogisticRegression(C=0.5, **TIGHT).fit(A, y).coef_[0])
    status, out, _ = run("data.csv --coef coef.txt --json")
    assert (status, json.loads(out)["loss"]) == (0, "logistic")
    assert "choose a --loss" in run("data.csv --coef coef.txt --alpha 1")[2]


def test_glmnet_prints_multinomial_intercepts_with_no_name(tmp_path):
    block = '${}\n3 x 1 sparse Matrix of class "dgCMatrix"\n     s0\n    {}\na   {}\nb   .\n\n'
    (path := tmp_path / "coef.txt").write_text(block.format("u", 0.5, 2) + block.format("v", -1, 3))
    found = ld.files.read_coefficient_table(path, ["a", "b"])
    assert (found.X.tolist(), found.intercepts.tolist()) == ([[2, 3], [0, 0]], [0.5, -1])


@pytest.mark.parametrize("convention", ["sklearn", "glmnet --no-standardize"])
@pytest.mark.parametrize("twice", [False, True])
def test_a_column_for_the_intercept_does_not_count_twice(run, convention, twice):
    FRAME.assign(**{"(Intercept)": 1, "y": Y}).to_csv("data.csv", index=False)
    names = ["(Intercept)"] * (1 + twice) + [*FRAME]
    for shift in (0, 1):
        pd.Series([FIT.intercept_ + shift, *[0] * twice, *FIT.coef_], names).to_csv("coef.csv")
        line = f"data.csv --coef coef.csv --alpha 0.3 --intercept --convention {convention}"
        assert run(line)[::2] == (shift, "")


@pytest.mark.external
def test_what_glmnet_prints(run, tmp_path):
    program = """colnames(A) <- letters[1:6]; fit <- glmnet(A, y, alpha = 0.5, thresh = 1e-16)
    capture.output(coef(fit), file = 'path.txt'); write(fit$lambda, 'lambda.txt')
    coarse <- glmnet(A, y, alpha = 0.5, lambda = c(8, 2, 0.5, 0.1), thresh = 1e-16)
    capture.output(coef(coarse, s = 1.2), file = 'between.txt')"""
    glmnet_fits.run(program, A=A, y=Y)
    line = "data.csv --intercept --l1-ratio 0.5 --json --convention"
    assert run(f"{line} glmnet --coef path.txt --lambda lambda.txt")[0] == 0
    for name, more in (("glmnet", []), ("sklearn", ["other-ridge", "standardised"])):
        out = run(f"{line} {name} --coef between.txt --lambda 1.2")[1]
        assert json.loads(out)["causes"] == ["interpolated", *more]
