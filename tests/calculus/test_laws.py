"""The laws that every function inherits, and proof that each of them can fail."""

import inspect
from dataclasses import dataclass

import numpy as np
import pytest
from calculus_examples import EXAMPLES, SIZE, Poisson, Y, composition

import lassodual as ld
from lassodual import functions as F
from lassodual.data.inputs import constant
from lassodual.functions.laws import LAWS
from lassodual.functions.rules.reweighted import Reweighted


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_function_and_its_conjugate_obey_the_laws(name):
    laws = F.check_laws(EXAMPLES[name], SIZE)
    assert (laws.verdict, laws.failures) == ("consistent", {})


@pytest.mark.parametrize("seed", range(30))
def test_random_compositions_obey_the_laws(seed):
    laws = F.check_laws(composition(seed, depth=4), SIZE, seed)
    assert (laws.verdict, laws.failures) == ("consistent", {})


@pytest.mark.parametrize("inner", [F.Huber(0.7), F.Logistic(), F.Exp()], ids=repr)
def test_the_weighted_losses_of_cvxpy_problems_obey_the_laws(inner):
    laws = F.check_laws(Reweighted(inner, constant([0.25, 1, 2, 0.5], "weights")), SIZE)
    assert (laws.verdict, laws.failures) == ("consistent", {})


def test_no_exported_function_is_left_out():
    exported = {getattr(F, name) for name in F.__all__}
    functions = {
        each for each in exported if inspect.isclass(each) and issubclass(each, F.Function)
    }
    tried = {type(each) for f in EXAMPLES.values() for each in (f, f.conjugate())}
    assert {each for each in functions if not inspect.isabstract(each)} == tried


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_conjugate_of_the_conjugate_is_the_function_again(name):
    f = EXAMPLES[name]
    again = f.conjugate().conjugate()
    assert (type(again), again.text()) == (type(f), f.text())


@pytest.mark.parametrize("seed", range(20))
def test_random_compositions_have_fenchel_duals_of_the_same_value(seed):
    model = F.fenchel(F.Shift(F.SquaredNorm(), Y), composition(seed + 100))
    primal, dual = model.primal().solve("CLARABEL"), model.dual(sign=-1).solve("CLARABEL")
    assert primal == pytest.approx(dual, rel=1e-5, abs=1e-5)


def test_a_users_function_is_consistent_at_most():
    assert F.check_laws(Poisson()).verdict == "consistent"
    model = ld.Model(F.Tilt(Poisson(), [-1, -2, -3, -1]), np.eye(SIZE), 0.1 * F.L1())
    assert ld.solve(model).verdict == "consistent"


@dataclass(frozen=True, eq=False)
class Broken(F.Function):
    """`½‖v‖²`, with one fault."""

    fault: str

    def formula(self, ops, v):
        return ops.sum_squares(v) / (3 if type(ops).__name__ == self.fault else 2)

    def conjugate(self):
        others = {"small": F.SquaredNorm() / 2, "large": F.SquaredNorm() + 1}
        return others.get(self.fault, F.SquaredNorm())

    def subgradient(self, v):
        return 2 * v if self.fault == "slope" else v


FAULTS = [
    ("small", "fenchel_young"),
    ("large", "equality_case"),
    ("large", "biconjugate"),
    ("large", "supremum"),
    ("slope", "subgradient_inversion"),
    ("Balls", "interpreters"),
    ("Symbols", "interpreters"),
    ("Convex", "cvxpy_form"),
]


@pytest.mark.parametrize(("fault", "law"), FAULTS)
def test_each_law_can_fail(fault, law):
    laws = F.check_laws(Broken(fault))
    assert laws.verdict == "refuted"
    assert laws.failures[law]["left"] != pytest.approx(laws.failures[law]["right"])
    assert law in laws.to_json()


def test_every_law_has_a_fault_that_it_finds():
    assert F.check_laws(Broken("none")).verdict == "consistent"
    assert {law for _, law in FAULTS} == {law.__name__ for law in LAWS}
