"""No false bound, and `verified` to 1e-8, for each model on the hard families and in any units."""

import warnings
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
import pytest
from objectives import LOSSES, objective

import lassodual as ld
from lassodual import losses, penalties
from lassodual.instances import FAMILIES
from lassodual.solvers.point import Point
from lassodual.solvers.precise import refine

MODELS = [(loss, "l1") for loss in losses.BY_NAME]
MODELS += [(loss, p) for loss in ("squared", "logistic") for p in ("group", "slope")]
MODELS += [("squared", "multitask"), ("multinomial", "multitask")]
MODELS += [(loss, p) for loss in ("quantile", "sqrt") for p in ("group", "slope", "multitask")]
ILL_CONDITIONED = {"hilbert", "vandermonde", "mixed-scales", "alpha-tiny"}
UNITS = [(0, 0), (40, 40), (-40, 40), (0, 0), (40, -40), (-40, -40)]


@dataclass
class Case:
    A: Any
    y: Any
    alpha: float
    loss: Any
    penalty: Any
    keywords: dict

    def model(self):
        return ld.regression(self.A, self.y, self.alpha, self.loss, self.penalty, **self.keywords)

    def value(self, point):
        data = self.A, self.y, self.alpha, self.loss, self.penalty
        return objective(*data, point.x, point.intercept, **self.keywords)


def keywords_for(instance, penalty):
    rng, (rows, cols) = np.random.default_rng(instance.seed), instance.A.shape
    offered = {"positive": True, "intercept": True, "l2": 10 ** rng.uniform(-6, 1)}
    offered["sample_weight"] = np.r_[1, rng.choice([0, 0.3, 1, 1, 2, 7], rows - 1)]
    if penalty.separable:
        count = len(penalty.parameters.get("groups", range(cols)))
        offered["weights"] = rng.choice([0, 0.5, 1, 3], count, p=[0.05, 0.3, 0.45, 0.2])
    return {name: value for name, value in offered.items() if rng.random() < 0.4}


def drawn(loss, penalty, family, seed, units=None):
    """The seed also picks the units of `A` and `y`, and whether there are keywords."""
    instance = ld.instances.draw(family, seed, loss, penalty=penalty)
    loss, penalty = losses.named(instance.loss), penalties.named(instance.penalty)
    keywords = keywords_for(instance, penalty) if seed % 2 else {}
    a, b = (2.0**power for power in units or UNITS[seed // 2 % len(UNITS)])
    b = b if loss.degree else 1.0
    value = b ** (loss.degree or 0)
    if "l2" in keywords:
        keywords["l2"] *= value * (a / b) ** 2
    y = instance.y * b if loss.degree else instance.y
    alpha = instance.alpha * value * a / b
    return Case(instance.A * a, y, alpha, loss.in_units(1 / b), penalty, keywords)


def solved(case):
    """The solution, whose bounds are held against the objective. `None` if there is no optimum."""
    model = case.model()
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The solution|Unpenalised columns", RuntimeWarning)
            found = ld.solve(model)
    except ld.InputError as error:
        if "no optimum" not in str(error) or case.loss.receding(model.regression.y.value) is None:
            raise
        return None
    slack = Fraction("1e-100" if case.loss.name in LOSSES else "1e-12")
    value = case.value(found)
    assert value - abs(value) * slack <= Fraction(found.upper)
    assert Fraction(found.lower) <= value + abs(value) * slack
    return found


def judged(case):
    """Also hold `lower` against a more precise point, which is nearer to the optimum."""
    found = solved(case)
    if found is not None and case.loss.name in LOSSES and not found.held:
        better = next(
            refine(found.model.regression, Point(found.x, found.intercept, found.p)), None
        )
        assert better is None or found.lower <= case.value(better) * (1 + Fraction("1e-100"))
    return found


@pytest.mark.parametrize("number", range(len(MODELS)), ids=map("-".join, MODELS))
def test_hard_families_are_verified(number):
    """Each model gets every family that tests conditioning, and a third of the others."""
    for place, family in enumerate(FAMILIES):
        if family in ILL_CONDITIONED or (place + number) % 3 == 0:
            found = judged(drawn(*MODELS[number], family, number + 5 * place))
            assert found is None or found.verdict == "verified", family


@pytest.mark.parametrize(("loss", "penalty"), MODELS)
def test_units_change_neither_the_gap_nor_the_zeros(loss, penalty):
    supports = []
    for units in set(UNITS):
        found = solved(drawn(loss, penalty, "gaussian", 2, units))
        assert found.verdict == "verified"
        assert found.upper - found.lower <= 1e-8 * found.lower
        supports.append(found.x != 0)
    assert all((each == supports[0]).all() for each in supports)
    assert np.abs(found.x[found.x != 0]).min() > 1e-9 * np.abs(found.x).max()


def test_a_false_bound_would_be_caught(monkeypatch):
    case, solve = drawn("logistic", "l1", "gaussian", 0), ld.solve
    value = float(case.value(solve(case.model())))
    for wrong in ({"upper": value * (1 - 1e-15)}, {"lower": value * (1 + 1e-15)}):
        monkeypatch.setattr(ld, "solve", lambda model, wrong=wrong: replace(solve(model), **wrong))
        with pytest.raises(AssertionError):
            solved(case)


@pytest.mark.parametrize(("loss", "penalty"), [("logistic", "l1"), ("squared", "group")])
@pytest.mark.parametrize("intercept", [False, True])
def test_a_negligible_ridge_term_is_proved_in_floats(loss, penalty, intercept):
    case = drawn(loss, penalty, "gaussian", 0, (40, 0))
    case.keywords.update(l2=1e-6, intercept=intercept)
    found = judged(case)
    assert (found.verdict, found.method) == ("verified", "floats")


def test_hundreds_of_unpenalised_columns_are_proved_in_floats():
    rng = np.random.default_rng(0)
    A = rng.standard_normal((2400, 300))
    y = 50 + A @ rng.normal(0, 0.2, 300) + rng.standard_normal(2400)
    found = ld.solve(ld.lasso(A, y, 0, intercept=True))
    least = np.linalg.lstsq(np.c_[A, np.ones(2400)], y)[1][0] / 2
    assert (found.verdict, found.method) == ("verified", "floats")
    assert found.lower <= least <= found.upper
