import json
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import lassodual as ld

RNG = np.random.default_rng(0)
A, Y = RNG.standard_normal((4, 3)) * [1e-200, 1, 1e100], RNG.standard_normal(4)
THIRD = Fraction(1, 3)
CASE = {"A": [[1, 2], [3, 4]], "y": [1, 2], "alpha": 1}
MODELS = [
    ld.lasso(A, Y, 0.1),
    ld.lasso(A, Y, 0.0, weights=[0, 1, 0.1], l2=0.7, sample_weight=Y**2, intercept=True),
    ld.sqrt_lasso(sparse.csr_array(A * (A > 0)), Y, 0.1, positive=True),
    ld.lasso(sparse.csr_array((4, 3)), Y, 0.1),
    ld.power_lasso(pd.DataFrame(A, columns=["é", '"', "c"]), Y, 0.1, 2),
    ld.lasso([[THIRD, 2**60 + 1]], [THIRD], THIRD, weights=[THIRD, 0.1], l2=THIRD),
]


def contents(model):
    lasso = model.lasso
    data = (lasso.y, lasso.alpha, lasso.weights, lasso.l2, lasso.sample_weight, lasso.gain)
    numbers = [part and np.asarray(part.fractions()).tolist() for part in (lasso.design, *data)]
    flags = lasso.sqrt, lasso.positive, lasso.intercept, lasso.design.sparse, lasso.design.names
    return numbers, flags


@pytest.mark.parametrize("model", MODELS)
def test_round_trip_is_exact(model, tmp_path):
    ld.files.save(model, tmp_path / "m.json")
    assert contents(ld.files.load(tmp_path / "m.json")) == contents(model)
    assert json.loads((tmp_path / "m.json").read_text())["version"] == 1


def test_strings_and_long_integers_stay_exact(tmp_path):
    (tmp_path / "m.json").write_text(json.dumps(CASE | {"y": ["0.1", "1/3"], "l2": 2**60 + 1}))
    lasso = ld.files.load(tmp_path / "m.json").lasso
    assert list(lasso.y.fractions()) == [Fraction(1, 10), THIRD]
    assert lasso.l2.fractions() == 2**60 + 1


def test_a_list_of_cases(tmp_path):
    (tmp_path / "m.json").write_text(json.dumps([CASE, CASE | {"name": "b", "value": "1/3"}]))
    first, second = ld.files.read_problems(tmp_path / "m.json")
    assert (first.name, first.value, second.name, second.value) == ("m 1", None, "b", THIRD)
    with pytest.raises(ld.InputError, match="holds 2 instances"):
        ld.files.load(tmp_path / "m.json")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CASE | {"version": 3}, "version 3"),
        (CASE | {"sample_weights": [1, 1]}, "use sample_weight"),
        (CASE | {"y": [1, "1/0"]}, r"y\[1\] is text"),
        (CASE | {"alpha": "1e999999999"}, "alpha is text"),
        (CASE | {"y": [1, None]}, r"y\[1\] is not a number"),
        (CASE | {"intercept": "false"}, "True or False"),
        (CASE | {"x": [1]}, "x must have 2 entries"),
        (CASE | {"gain": 0}, "gain"),
        (CASE | {"tau": 0.5}, "tau is for loss quantile"),
        (CASE | {"loss": ["huber"]}, "no loss"),
        (CASE | {"penalty": "group"}, "groups"),
        (CASE | {"loss": "logistic", "labels": ["a", "b"]}, "from 0"),
        (CASE | {"A": {"shape": [2, 2], "row": [2], "col": [0], "data": [1]}}, "within shape"),
        (CASE | {"A": {"shape": [2, 2], "row": [0.5], "col": [0], "data": [1]}}, "whole row"),
        ({"A": [[1]], "y": [1]}, "no alpha"),
        ([CASE, 3], "instance 2"),
        ('{"alpha": 1, "alpha": 2}', "twice"),
        ("{", "not valid JSON"),
        ("", "empty"),
    ],
)
def test_refusals(content, message, tmp_path):
    (tmp_path / "m.json").write_text(content if isinstance(content, str) else json.dumps(content))
    with pytest.raises(ld.InputError, match=f"m.json: .*{message}"):
        ld.files.load(tmp_path / "m.json")
