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
VALUES |= {"λ₂": 3.0, "u_1": np.array([3, 4.0]), "u_2": np.array([5, 12.0])}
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
        ("x₀ + x_3 + x[1] + ‖x[2:]‖", 5),
        ("2e₀ - e_3 + x", [3, -2, 0, 2]),
        ("Σᵢ₌₁² λᵢ‖uᵢ‖", 2 * 5 + 3 * 13),
        ("sum_i lambda_i u_i", [21, 44]),
        ("‖uᵢ‖₂ ≤ 3λᵢ for i = 1, …, 2", False),
        ("‖uᵢ‖₂ ≤ 5λᵢ for all i", True),
        ("sum_i p_i y_i A_i", A.T @ (p * y)),
        ("sum_j A_j x_j", A @ x),
        ("sum_i (A_i' x - y_i)^2 + sum_i <x, A_i>", np.sum((A @ x - y) ** 2 + A @ x)),
        ("Σᵢⱼ Aᵢⱼ Aᵢⱼ - ‖A‖_F²", 0),
        ("Σᵢ ‖A[:, i]‖₂", np.linalg.norm(A, axis=0).sum()),
        ("A·1 + (A + p1ᵀ + 1xᵀ)x", A.sum(axis=1) + (A + p[:, None] + x) @ x),
        ("log det(AA' + I)", np.linalg.slogdet(A @ A.T + np.eye(3))[1]),
        ("‖A‖_op² - λmax(A'A) + ‖A⁺‖_tr", np.sum(1 / np.linalg.svd(A)[1])),
        ("A'A >> 0", True),
        ("A'A ⪰ I", False),
        ("Σᵢ |pᵢ||zᵢ|", 0.8),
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
        ("x[4]", "count from 0"),
        ("x_1.5", "count from 0"),
        ("u", "needs a number"),
        ("Σᵢ λᵢ Σᵢ λᵢ", "cannot be nested"),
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


WORDS = [*VALUES, *"()|,'^-+/<>=210_∞@²uλI⪰⁺", "||", "_g", "_i", "_op", "e₀", "[:, i]", "[0]"]
WORDS += ["sum", "Σ", "norm", "diag", "max", "tr", "det", " if ", " for all i"]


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
