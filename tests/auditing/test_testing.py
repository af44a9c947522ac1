import subprocess
import sys

import numpy as np
import pytest
from broken_solvers import right

import lassodual as ld

SUITE = """
import lassodual as ld

@ld.testing.cases(count=1, xfail={"tiny-y": "absolute tolerance"})
def test_solver(case):
    x = ld.solve(ld.lasso(case.A, case.y, case.alpha)).x
    ld.testing.assert_optimal(case, x * (case.family not in ("tiny-y", "wide")))
"""


@ld.testing.cases("squared", "skglm", keywords=["intercept", "weights"], family="ties", count=8)
def test_a_right_solver_passes_even_if_it_spoils_its_input(case):
    A = case.A
    solution = ld.solve(ld.conventions.model("skglm", A, case.y, case.alpha, **case.keywords))
    A[:] = np.nan
    ld.testing.assert_optimal(case, (solution.x, solution.intercept))
    with pytest.raises(AssertionError, match="wrong in silence"):
        ld.testing.assert_optimal(case, solution.x + 9)


def test_a_suite_fails_and_expects_failures_by_family(tmp_path):
    (tmp_path / "test_mine.py").write_text(SUITE)
    command = [sys.executable, "-m", "pytest", "-q", "test_mine.py"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "FAILED test_mine.py::test_solver[wide-0]" in output
    assert "1 failed" in output
    assert "1 xfailed" in output


def test_a_single_answer():
    model = ld.lasso(np.eye(2), [4, 4], 1)
    ld.testing.assert_optimal(model, (3, 3))
    for wrong in ([7, 3], [np.nan, 3]):
        with pytest.raises(AssertionError, match="not proved optimal"):
            ld.testing.assert_optimal(model, wrong)


def test_bad_input_is_not_blamed_on_the_solver():
    with pytest.raises(ld.InputError, match="no family 'tie'"):
        ld.testing.cases(xfail=["tie"])
    with pytest.raises(ld.InputError, match="shapes do not match"):
        ld.testing.assert_solves(right, [[1]], [1, 2], 1)
