"""A problem's whole derivation in symbols, for which nothing is solved."""

from typing import Any

import cvxpy as cp

from lassodual.arithmetic.symbolic import matrices as m
from lassodual.arithmetic.symbolic.expression import (
    Call,
    Expression,
    atoms,
    total,
)
from lassodual.arithmetic.symbolic.folding import listed
from lassodual.arithmetic.symbolic.legend import notation, size
from lassodual.arithmetic.symbolic.printing import prose, stated, tidied, write
from lassodual.arithmetic.symbolic.text import Text, join
from lassodual.verbs.derive.document import listing, program
from lassodual.verbs.derive.problem.elimination import Program, shortened
from lassodual.verbs.derive.problem.lagrangian import Lagrangian, Price, rewritten
from lassodual.verbs.derive.problem.minima import minima
from lassodual.verbs.derive.problem.reading import Reading


class Working:
    """`full` is the dual as the inner minima give it, and `short` has fewer multipliers."""

    def __init__(self, problem: cp.Problem, seed: int = 0) -> None:
        self.reading = reading = Reading(problem, seed)
        self.L = L = Lagrangian(reading)
        self.sign, self.minima, self.prices = L.sign, minima(L), L.prices + L.links
        self.multipliers = [each for price in self.prices for each in price.multipliers]
        self.letters = {letter: reading.names.letter(letter) for letter in "Lg"}
        self.letters |= {c: write("{a}*", a=reading.names.letter(c + c.lower())) for c in "PD"}

        self.as_written = reading.filling({})
        self.objective = m.substitute(reading.objective, self.as_written)
        self.constraints = [rewritten(each.condition, self.as_written) for each in L.prices]
        # What each variable that we named stands for.
        self.meanings: dict[Any, Expression] = {
            link.split: m.substitute(link.source[0].args[link.source[1]], self.as_written)
            for link in L.links
        }
        value = total([L.slopes[None], *(each.value for each in self.minima)])
        domain = [condition for each in self.minima for condition in each.domain]
        signs = {price.multipliers[0]: sign for price in self.prices for sign in price.sign}
        self.full = Program(value, domain, signs)
        self.short = shortened(
            self.full, self.prices, [c for each in self.minima for c in each.inside]
        )

    def sense(self, inner: bool = True) -> str:
        """Of the primal, or else of the dual."""
        return "min" if (self.sign == 1) == inner else "max"

    def dual_lines(self) -> list[Text]:
        sense, objective = f"{self.sense(False)}imise", self.short.objective * self.sign
        return program(sense, objective, tidied(self.short.feasible))

    def pricing(self, prices: list[Price]) -> list[Text]:
        """Which multiplier goes with which constraint."""
        entries = []
        for each in prices:
            names = join(", ", [symbol.name for symbol in each.multipliers])
            names = stated(each.sign[0]) if each.sign else names
            condition = stated(rewritten(each.condition, self.L.filled))
            entries.append(write('{a}" for "{b}', a=names, b=condition))
        return listed(entries)

    def legend(self) -> tuple[list[Text], list[Text], list[Text]]:
        """The variables, the data, and sentences on the notation."""
        data, printed = self.reading.data, [self.objective, self.constraints]
        printed += [[each.part, each.value, each.domain] for each in self.minima]
        used = dict.fromkeys(atoms(printed))
        calls = [atom for atom in used if isinstance(atom, Call)]
        notes = self.reading.operations.notes + notation(printed)
        if any(each.primitive == "unit" for each in calls):
            notes.append(prose("${e}₀, {e}₁, …$ are the unit vectors.", e=data.unit_letter))
        if any(each.primitive == "norm" and each.args[0].shape[1:] for each in calls):
            notes.append(prose("A numbered norm of a matrix is that of its entries."))
        semidefinite = [each.excesses[0] for each in self.prices if each.kind == "psd"]
        if not all(map(m.is_symmetric, semidefinite)):
            notes.append(prose("As in CVXPY, $⪰$ constrains the symmetric part of a matrix."))
        if data.drawn:
            unset = join(", ", listed([each.name for each in data.drawn]))
            notes.append(prose("The checks use random values for ${a}$.", a=unset))
        own = listed([size(each, each.shape) for each in self.reading.variables])
        known = listed([text for symbol, text in data.legend.items() if symbol in used])
        return own, known, list(dict.fromkeys(notes))

    def legend_text(self) -> Text:
        own, known, notes = self.legend()
        sentences = [listing("The variables: ", own), *[listing("The data: ", known)] * bool(known)]
        return join(" ", sentences + notes)
