"""Bad input is refused by name, and good input is never touched."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import lassodual as ld

A, y = [[1.0, 2.0], [3.0, 4.0]], [1.0, 2.0]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"A": [[1, np.nan], [3, 4]]}, r"A\[0, 1\] is NaN"),
        ({"A": scipy.sparse.csr_array([[1, 0], [np.inf, 4]])}, r"A\[1, 0\] is infinite"),
        ({"y": [1, -np.inf]}, r"y\[1\] is infinite"),
        ({"A": [[1, 2j], [3, 4]]}, "complex"),
        ({"A": scipy.sparse.csr_array([[1, 2j], [3, 4]])}, "complex"),
        ({"A": [[1, 2], ["3", 4]]}, r"A\[1, 0\] is text"),
        ({"A": pd.DataFrame({"a": [1, 2], "b": ["u", "v"]})}, "text"),
        ({"A": pd.DataFrame({"a": [1, 2], "b": pd.array([1, None])})}, r"A\[1, 1\]"),
        ({"A": [[1, None], [3, 4]]}, "not a number"),
        ({"A": np.ma.masked_equal(A, 2)}, "masked"),
        ({"A": [[1, 2], [3]]}, "differ in length"),
        ({"A": [1, 2]}, "must be a matrix"),
        ({"A": np.empty((2, 0))}, "empty"),
        ({"y": [1, 2, 3]}, "must have 2 entries"),
        ({"y": np.eye(2)}, "must be a vector"),
        ({"alpha": -1}, "negative"),
        ({"alpha": np.nan}, "NaN"),
        ({"alpha": "1"}, "text"),
        ({"alpha": [1, 2]}, "one number"),
        ({"l2": -1.0}, "l2 must not be negative"),
        ({"weights": [1, -1]}, "negative"),
        ({"weights": [1]}, "each column"),
        ({"sample_weight": [0, 0]}, "every row"),
        ({"intercept": "no"}, "True or False"),
        ({"A": pd.DataFrame(A), "y": pd.Series(y, index=[1, 0])}, "another order"),
        ({"A": np.broadcast_to(1.0, (10**7, 10**7))}, "memory"),
        ({"A": scipy.sparse.coo_array((2, 10**13))}, "memory"),
    ],
)
def test_bad_input_names_its_cause(changes, cause):
    with pytest.raises(ld.InputError, match=cause):
        ld.lasso(**{"A": A, "y": y, "alpha": 1} | changes)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ld.power_lasso(A, y, 1, 3), "power"),
        (lambda: ld.lasso(A, y, 1).dual(sign=0), "sign"),
        (lambda: ld.verify(ld.lasso(A, y, 1), rtol=0), "rtol"),
        (lambda: ld.solve(A), "Expected a model"),
        (lambda: ld.Model(abs, A, ld.functions.L1()), "f must be a function"),
        (lambda: ld.Model(ld.functions.L1([1, 2, 3]), A, ld.functions.L1()), "shapes"),
        (lambda: ld.instances.draw("nonesuch"), "no family"),
    ],
)
def test_bad_calls_name_their_cause(call, cause):
    with pytest.raises(ld.InputError, match=cause):
        call()


@pytest.mark.parametrize("wrap", [np.array, scipy.sparse.csc_array, scipy.sparse.csr_array])
def test_a_model_and_its_inputs_do_not_share_memory(wrap):
    matrix, response, weights = wrap(A), np.array(y), np.ones(2)
    model = ld.lasso(matrix, response, 0.5, weights=weights, intercept=True)
    before = ld.verify(model).upper
    assert (abs(matrix - wrap(A)).max(), list(response)) == (0, y)
    matrix *= 2
    response *= 3
    weights *= 5
    assert ld.verify(model).upper == before


def test_columns_of_y_booleans_and_integers_are_read_as_numbers():
    expected = ld.solve(ld.lasso([[1.0, 0.0], [1.0, 1.0]], y, 0.5)).value
    assert ld.solve(ld.lasso(np.array([[1, 0], [1, 1]], bool), [[1], [2]], 0.5)).value == expected


@pytest.mark.parametrize(
    "kind", [bool, "boolean", "Float64", "Float32", "Int64", "category", object]
)
def test_frames_of_mixed_types_are_read_without_fractions(kind, monkeypatch):
    monkeypatch.delattr("lassodual.data.inputs._fraction")
    frame = pd.DataFrame({"a": [0.1, 1e300], "b": pd.Series([1, 0]).astype(kind), "c": [3, 4]})
    for matrix in (frame, frame.to_numpy()):
        assert ld.lasso(matrix, y, 1).A.tolist() == [[0.1, 1, 3], [1e300, 0, 4]]
    assert ld.lasso(A, frame.b, 1).y.tolist() == [1, 0]


@pytest.mark.parametrize("kinds", [[float], [np.float32], [int, float], ["Int64", bool, object]])
def test_a_frame_is_read_in_its_own_order_and_is_not_shared(kinds):
    entries = np.array([[1, 0, 1, 1, 0, 1], [0, 1, 1, 0, 0, 1], [0, 0, 0, 1, 1, 1]])
    whole = pd.DataFrame(entries).astype({j: kinds[j % len(kinds)] for j in range(6)}).copy()
    for columns in ([0, 1, 2, 3, 4, 5], [5, 4, 3, 2, 1, 0], [4, 0, 3], [2]):
        frame = whole[columns]
        model = ld.lasso(frame, [1, 2, 3], 1)
        assert model.A.tolist() == entries[:, columns].tolist()
        assert not any(np.shares_memory(model.A, frame[j].to_numpy()) for j in columns)


@pytest.mark.parametrize("kind", ["int64", "uint64", "Int64", "category", "Sparse[int]", object])
def test_a_long_integer_beside_floats_stays_exact(kind):
    frame = pd.DataFrame({"a": [0.5, 1], "b": pd.Series([2**53 + 1, 0], dtype=kind)})
    for matrix in (frame, [[0.5, 2**53 + 1], [1, 0]]):
        assert ld.lasso(matrix, y, 1).design.fractions()[0].tolist() == [0.5, 2**53 + 1]


def test_fractions_that_would_not_fit_are_refused(monkeypatch):
    monkeypatch.setattr("lassodual.memory.available", lambda: 2**26)
    with pytest.raises(ld.InputError, match="in exact fractions"):
        ld.lasso(np.full((2, 250_000), Fraction(1, 3)), y, 1)
