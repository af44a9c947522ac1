"""Every family under both losses, judged in exact rational arithmetic."""

from fractions import Fraction

import numpy as np
import pytest
from weak_duality import drawn

import lassodual as ld


@pytest.mark.parametrize("keywords", [False, True], ids=["plain", "keywords"])
@pytest.mark.parametrize("loss", ["squared", "sqrt"])
@pytest.mark.parametrize("family", ld.instances.FAMILIES)
def test_solve_and_verify_are_right(family, loss, keywords):
    for seed in range(2):
        problem = drawn(family, loss, seed + sum(family.encode()), keywords)
        low, high = problem.optimum()
        solution, report = ld.solve(problem.model), ld.verify(problem.model)
        allowance = problem.allowance(solution.x, solution.intercept)
        for found, rtol in ((solution, Fraction(1, 10**10)), (report, Fraction(1, 10**8))):
            assert found.verdict == "verified"
            assert found.lower <= high
            assert low <= problem.primal(found.x, found.intercept)[0] <= found.upper
            assert Fraction(found.upper) - Fraction(found.lower) <= rtol * high + allowance
        assert solution.lower <= solution.value <= solution.upper


@pytest.mark.parametrize("family", ld.instances.FAMILIES)
def test_an_instance_depends_on_its_command_alone(family):
    seed = list(ld.instances.FAMILIES).index(family) + len(ld.instances.FAMILIES)
    among_all, alone = ld.instances.draw("all", seed), ld.instances.draw(family, seed)
    assert among_all.command == alone.command
    assert among_all.alpha == alone.alpha
    assert np.array_equal(among_all.y, alone.y)
    assert abs(among_all.A - alone.A).max() == 0


@pytest.mark.parametrize("loss", ["squared", "sqrt"])
def test_the_penalty_families_are_where_they_say(loss):
    for seed in range(5):
        for family, below, above in (("alpha-breakpoint", 2, 1), ("alpha-max", 1, 0)):
            model = ld.instances.draw(family, seed, loss).model()
            sides = ld.solve_grid(model, model.alpha * np.array([1 - 1e-7, 1 + 1e-7]))
            assert [np.count_nonzero(side.x) for side in sides] == [below, above]
