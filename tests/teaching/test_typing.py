"""What a student types, against the same mathematics in NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lassodual import InputError
from lassodual.course.evaluation import evaluate, read_number
from lassodual.course.grammar import parse

A = np.array([[2, 1, 0, 1], [1, 3, -1, 0], [0, 1, 2, 2.0]])
y, p, z = np.array([[5, 4, 1], [0.1, 0.2, 0.3], [1, 2, -1]])
x, alpha = np.array([1, -2, 0, 3.0]), 1.5
VALUES = {"A": A, "y": y, "p": p, "z": z, "x": x, "α": alpha, "λ₁": 2.0, "cost": 7.0}
VALUES["G"] = [np.array([0, 2]), np.array([1, 3])]
LAGRANGIAN = (z - y) @ (z - y) / 2 + alpha * np.abs(x).sum() + p @ (z - A @ x)


def value(text):
    found = evaluate(parse(text, frozenset(VALUES)), VALUES)
    return found if isinstance(found, bool) else found.data


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("½‖z − y‖² + α‖x‖₁ + ⟨p, z − Ax⟩", LAGRANGIAN),
        ("1/2||z-y||^2+alpha||x||_1+<p,z-A x>", LAGRANGIAN),
        (r"$\frac{1}{2}\|z-y\|_2^2+\alpha\|x\|_1+p^\top\left(z-Ax\right)$", LAGRANGIAN),
        ("0.5*norm(z-y)**2 + alpha*norm(x,1) + p.T@(z-A@x)", LAGRANGIAN),
        ("sum_i (z_i-y_i)^2/2 + alpha Σ_j |x_j| + p·z - x'A'p", LAGRANGIAN),
        ("||x||_1 - ||z|| - α||x||_inf", 6 - 6**0.5 - 4.5),
        ("-x^2", -(x**2)),
        ("2^-1 cost/2lambda_1", 3.5),
        ("(AA')^-1 y", np.linalg.solve(A @ A.T, y)),
        ("y∘Ax", y * (A @ x)),
        ("1ᵀp + p'1", 1.2),
        ("Σᵢ (pᵢ log pᵢ + (1-p_i) log(1-p_i))", np.sum(p * np.log(p) + (1 - p) * np.log(1 - p))),
        ("sum(0 log(0 y))", 0),
        ("log(1 + e^{-z})", np.logaddexp(0, -z)),
        ("sign(x) (|x| - 1)_+", [0, -1, 0, 2]),
        ("Σ_g ‖x_g‖", 1 + 13**0.5),
        ("max_k ‖x[Gₖ]‖₂", 13**0.5),
        ("0 if ||p|| <= 1 else +inf", 0),
        ("0 if ||y|| <= 1, inf otherwise", np.inf),
        ("‖Aᵀp‖∞ ≤ α", True),
        ("-alpha <= A^T y <= alpha", False),
        ("|A_j^T p| <= α for all j", True),
        ("p >= 0 and sum(p) = 1", False),
        ("<p,z>=0.2", True),
    ],
)
def test_mathematics_is_read_as_it_is_meant(text, expected):
    assert value(text) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Ap", "transpose"),
        ("x + y", "sizes do not fit"),
        ("x2", "Put an operator"),
        ("norm(x", "unfinished"),
        ("q + 1", "cannot be read"),
        ("exp(x, x)", "does not take 2"),
        ("norm(x, 0)", "order"),
        ("A^-1", "no inverse"),
        ("G", "holds the groups"),
        ("__import__('os').getcwd()", "cannot"),
        ("x.__class__", "cannot"),
        ("1+" * 200 + "1", "longer than 400"),
        ("(" * 100 + "1" + ")" * 100, "nested too deeply"),
        ("-" * 300 + "1", "nested too deeply"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        value(text)


WORDS = [
    *VALUES,
    *"()|,'^-+/<>=20_∞@²",
    "||",
    "_g",
    "sum",
    "Σ",
    "norm",
    "diag",
    "max",
    "tr",
    " if ",
]


@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=6).map("".join), min_size=20))
def test_any_text_has_a_value_or_is_refused(texts):
    for text in texts:
        try:
            found = value(text)
        except InputError:
            continue
        assert np.asarray(found).dtype.kind in "bf"


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("51/8", 6.375),
        ("4,5", 4.5),
        ("−1e-3", -0.001),
        ("√4", 2),
        ("∞", np.inf),
        ("9^9^999", np.inf),
    ],
)
def test_a_number_may_be_typed_in_any_usual_way(text, number):
    assert read_number(text) == number


@pytest.mark.parametrize("text", ["6 3/8", "1,2,3", "0/0", "1 <= 2", "abc", ""])
def test_a_doubtful_number_is_refused(text):
    with pytest.raises(InputError):
        read_number(text)
