"""The numbers on which a problem's derivation is checked. The user's objects keep their values."""

from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.perspective import PerspectiveAtom
from cvxpy.atoms.suppfunc import SuppFuncAtom
from cvxpy.constraints import Inequality

from lassodual.arithmetic.symbolic import matrices as m
from lassodual.arithmetic.symbolic.expression import Point, Symbol, evaluate
from lassodual.solvers.conic.clarabel import CONIC, Run, run, violation
from lassodual.verbs.derive.problem.dual import Working
from lassodual.verbs.derive.problem.minima import Minimum
from lassodual.verbs.derive.problem.operations import optimum, remembered
from lassodual.verbs.derive.problem.reading import Term

# A point is strictly inside by at least this much, which is far more than the solver's error.
STRICTLY = 1e-6
# It is also inside by this many times what it breaks any constraint by.
CLEARLY = 100
# A point well inside each cone, as a number for every entry of each argument.
CENTRES = {cp.ExpCone: (-1, 1, 1), cp.PowCone3D: (1, 1, 0), cp.PowConeND: (1, 0)}
CENTRES |= {cp.RSOC: (1, 1, 0)}


def _fitted(value: Any, symbol: Symbol) -> Any:
    value = np.reshape(np.asarray(value, dtype=float), symbol.shape)
    return (value + value.T) / 2 if symbol.symmetric else value


class Replica:
    """The problem in new variables, with every argument of a curved term named by a constraint.

    One solve then gives a multiplier for each constraint that the derivation could have.
    """

    def __init__(self, working: Working) -> None:
        self.working, self.reading = working, working.reading
        self._copies: dict[int, Any] = {}
        self.atoms: dict[Term, Any] = {}
        self.links: dict[tuple[Term, int], Any] = {}
        for term in self.reading.terms:
            self._name_arguments(term)
        self.objective = self.copy(self.reading.problem.objective)
        self.constraints = {each: self._constraints(each) for each in self.reading.requirements}
        own = [each for constraints in self.constraints.values() for each in constraints]
        goal = cp.Minimize(working.sign * self.objective)
        self.problem = cp.Problem(goal, [*own, *self.links.values()])

    def copy(self, node: Any) -> Any:
        if id(node) not in self._copies:
            self._copies[id(node)] = self._new(node)
        return self._copies[id(node)]

    def _new(self, node: Any) -> Any:
        if isinstance(node, cp.Variable):
            symbols = (s for s, source in self.reading.variables.items() if source is node)
            return cp.Variable(node.shape, symmetric=any(each.symmetric for each in symbols))
        if isinstance(node, cp.Parameter):
            return cp.Constant(self.reading.data.values[node.id])
        if term := self.reading.term_at.get(id(node)):
            atom = self.atoms[term]
            return atom if atom.shape == node.shape else cp.reshape(atom, node.shape, order="F")
        args = [*map(self.copy, node.args)]
        same = all(new is old for new, old in zip(args, node.args, strict=True))
        return node if same else node.copy(args)

    def built(self, term: Term) -> tuple[list[cp.Variable], Any]:
        """The term's atom, of new variables."""
        named: list[cp.Variable] = []
        for node, arg in zip(term.rule.args, term.args, strict=True):
            # CVXPY must be told these to accept some atoms that go by their names.
            symmetric = term.rule.conjugate is None and node.ndim == 2 and m.is_symmetric(arg)
            nonneg = term.rule.nonnegative and not named
            named.append(cp.Variable(node.shape, symmetric=symmetric, nonneg=nonneg))
        return named, term.rule.build(named, self.copy)

    def _name_arguments(self, term: Term) -> None:
        named, self.atoms[term] = self.built(term)
        for k, (z, node) in enumerate(zip(named, term.rule.args, strict=True)):
            arg = self.copy(node)
            self.links[term, k] = (
                arg == z if node.is_affine() else arg <= z if node.is_convex() else z <= arg
            )

    def _constraints(self, requirement: Any) -> list[Any]:
        """The first of them have the multipliers."""
        node = requirement.node
        args = [*map(self.copy, node.args)]
        if requirement.kind != "cone":
            return [type(node)(*args)]
        named = [cp.Variable(arg.shape) for arg in args]
        return [*(z == arg for z, arg in zip(named, args, strict=True)), node.copy(named)]

    def _primal_point(self) -> Point:
        point: Point = {}
        for symbol, node in self.reading.variables.items():
            value = self.copy(node).value
            point[symbol] = np.zeros(symbol.shape) if value is None else _fitted(value, symbol)
        for symbol, meaning in self.working.meanings.items():
            point[symbol] = _fitted(np.broadcast_to(evaluate(meaning, point), symbol.shape), symbol)
        return point

    def solution(self) -> tuple[Run, Point | None]:
        """Clarabel's run on the minimisation, and the variables and multipliers if it found any."""
        found = run(self.problem, CONIC)
        if not np.isfinite(found.value):
            return found, None
        point = self._primal_point()
        for price in self.working.prices:
            if price.split is None:
                solved, sign = self.constraints[price.source], 1
            else:
                turned = price.kind == "==" and dict(price.excesses[0].terms)[price.split] > 0
                solved, sign = [self.links[price.source]], -1 if turned else 1
            for symbol, constraint in zip(price.multipliers, solved, strict=False):
                value = constraint.dual_value
                point[symbol] = sign * _fitted(
                    np.zeros(symbol.shape) if value is None else value, symbol
                )
        for each in self.working.minima:
            if each.named is not None:
                each.named.value = remembered(
                    lambda *args, each=each: self._conjugate(each, point, *args)
                )
        return found, point

    def _conjugate(self, minimum: Minimum, centre: Point, *args: Any) -> float:
        """The supremum over a box round the solution, which is the whole one if reached there.

        Without the box, a slope that rounding has left outside the domain would give +∞.
        """
        term: Any = minimum.term
        named, atom = self.built(term)
        weight = args[-1] if args[len(named) :] else evaluate(self.working.L.weight(term), {})
        gain = -cp.sum(cp.multiply(np.reshape(np.maximum(weight, 0), atom.shape), term.sign * atom))
        box = []
        own = self.working.L.splits.get(term, term.args)
        for z, slope, symbol, arg in zip(named, args, minimum.variables, own, strict=False):
            middle = np.reshape(evaluate(arg, centre), z.shape)
            gain += cp.sum(cp.multiply(np.broadcast_to(slope, symbol.shape).reshape(z.shape), z))
            box += [cp.abs(z - middle) <= max(1.0, np.abs(middle).max())]
            box += [z == z.T] if symbol.symmetric else []
        return optimum(cp.Maximize(gain), box)

    def curved(self) -> list[bool]:
        """Which of the user's constraints must hold strictly: those that are not polyhedral."""
        return [
            each.kind in ("psd", "cone") or not each.node.expr.is_pwl()
            for each in self.reading.requirements
        ]

    def domains(self) -> list[Any]:
        return [
            each
            for term, atom in self.atoms.items()
            if term.rule.conjugate is None or term.rule.domain(*term.args)
            for each in atom.domain
            if each.variables()
        ]

    def hides_a_domain(self) -> bool:
        """CVXPY does not tell the domains of these two."""
        return any(isinstance(atom, PerspectiveAtom | SuppFuncAtom) for atom in self.atoms.values())

    def slater_point(self) -> Point | None:
        """A point strictly inside all that is not polyhedral, if the solver finds one."""
        if self.hides_a_domain():
            return None
        room = cp.Variable()
        strict, plain = self.domains(), [room <= 1]
        for curved, (*splits, last) in zip(self.curved(), self.constraints.values(), strict=True):
            plain += splits
            (strict if curved else plain).append(last)
        for (term, k), link in self.links.items():
            (plain if term.rule.args[k].is_pwl() else strict).append(link)
        tightened = [_tightened(each, room) for each in strict]
        if any(each is None for each in tightened):
            return None
        found = run(problem := cp.Problem(cp.Maximize(room), plain + tightened), STRICTLY / 100)
        least = STRICTLY if found.status == cp.OPTIMAL else STRICTLY**0.5
        inside = found.value > least and found.value > CLEARLY * violation(problem)
        return self._primal_point() if inside else None


def _tightened(constraint: Any, room: cp.Variable) -> Any:
    if isinstance(constraint, Inequality):
        return constraint.expr + room <= 0
    if isinstance(constraint, cp.PSD):
        return constraint.expr >> room * np.eye(constraint.expr.shape[-1])
    if isinstance(constraint, cp.constraints.Equality):
        return constraint
    centre = next((each for kind, each in CENTRES.items() if isinstance(constraint, kind)), None)
    return centre and constraint.copy(
        [a - c * room for a, c in zip(constraint.args, centre, strict=True)]
    )
