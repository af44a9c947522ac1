"""Turn weighted sums of convex atoms into terms.

An atom with no term of its own, or inside another, is *lifted*: a new variable takes its place, and
is constrained to lie above it, or below a concave one. CVXPY's rules make that exact. An atom
that nothing here knows is *expanded*: CVXPY's own reduction writes it with cones.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import cvxpy as cp
import numpy as np

from lassodual import functions as F
from lassodual.data.inputs import Array, Indices
from lassodual.errors import InputError
from lassodual.verbs.dualize.affine import Affine
from lassodual.verbs.dualize.conjugates import closed_terms
from lassodual.verbs.dualize.expressions import Flattener, labels, name
from lassodual.verbs.dualize.factoring import factor
from lassodual.verbs.dualize.terms import (
    Abs,
    Groups,
    Normed,
    OtherNorm,
    Slopes,
    Squares,
    Term,
    Whole,
    stacked,
    weighted,
)

NORMS = {"abs", "norm1", "norm_inf", "pnorm", "normNuc", "sigma_max"}
QUADRATICS = {"power", "quad_over_lin", "quad_form"}
EXTREMES = {"max", "maximum", "min", "minimum"}


def grouped(atom: cp.Expression, form: Affine) -> tuple[Affine, Indices]:
    """The atom's argument, with the entries of each group together, and the groups' sizes."""
    sizes = np.full(atom.size, len(form) // atom.size)
    return form.take(np.argsort(labels(atom), kind="stable")), sizes


class Atoms(Flattener):
    def lift(self, atom: cp.Expression) -> int:
        """The first column of the variable that stands for the atom."""
        raise NotImplementedError

    def expanded(self, atom: cp.Expression) -> Affine:
        """What CVXPY's reduction puts in the atom's place."""
        raise NotImplementedError

    def constrain(self, constraint: cp.Constraint) -> None:
        raise NotImplementedError

    def argument(self, expression: cp.Expression, shape: tuple[int, ...] | None = None) -> Affine:
        """The expression as an affine map, with any atoms in it lifted."""
        return self.lifted(self.flatten(expression, shape))

    def lifted(self, form: Affine) -> Affine:
        if not (atoms := self.atoms_in(form)):
            return form
        edges = [edge for _, span in atoms for edge in (span.start, span.stop)]
        shifts = np.zeros(len(edges) + 1, dtype=np.intp)
        shifts[1::2] = [self.lift(atom) - span.start for atom, span in atoms]
        return form.moved(lambda cols: shifts[np.searchsorted(edges, cols, side="right")])

    def atoms_in(self, form: Affine) -> list[tuple[cp.Expression, range]]:
        leaves = self.leaves_in(form) if form.curved else []
        return [leaf for leaf in leaves if not isinstance(leaf[0], cp.Variable)]

    def magnitude(self, expression: cp.Expression) -> Affine:
        """The argument of an atom that does not see signs."""
        while name(expression) == "abs":
            expression = expression.args[0]
        return self.argument(expression).upright()

    def kind(self, atom: cp.Expression) -> str:
        """The atom's name, if it is a norm, a square or an extreme. Otherwise "other"."""
        kind = name(atom)
        if (
            kind not in NORMS | QUADRATICS | EXTREMES
            or (kind == "power" and atom.p_used != 2)
            or (kind == "pnorm" and atom.p < 1)
            or (kind == "quad_over_lin" and not atom.args[1].is_constant())
        ):
            return "other"
        return kind

    def terms(self, form: Affine, weights: Array) -> Iterator[Term]:
        """The terms of `⟨weights, form⟩`. A plain `Term` is linear."""
        rows, cols, values = form.entries
        first = cols.min() if len(cols) else 0
        slopes = np.bincount(cols - first, values * weights[rows])
        if constant := weights @ form.offset:
            yield Term(Affine(np.array([constant])))
        for leaf, span in self.leaves_in(form):
            own = np.zeros(len(span))
            found = slopes[max(span.start - first, 0) : max(span.stop - first, 0)]
            own[max(first - span.start, 0) :][: len(found)] = found
            if not own.any():
                # An atom that counts for nothing still confines its argument.
                for constraint in leaf.domain if self.kind(leaf) == "other" and leaf.args else ():
                    if constraint.is_dcp():
                        self.constrain(constraint)
            elif isinstance(leaf, cp.Variable):
                yield Term(self.flatten(leaf).after(own[None]))
            else:
                yield from self.of_atom(leaf, own)

    def sole(self, form: Affine) -> Any:
        """The one term that a sum of norms, or of squares, stacks into. Otherwise `None`."""
        kinds = {self.kind(leaf) for leaf, _ in self.leaves_in(form)}
        if not (kinds <= NORMS or kinds <= QUADRATICS):
            return None
        terms = list(self.terms(form, np.ones(1)))
        single = len({term.kind for term in terms}) == 1 and isinstance(terms[0], Normed | Squares)
        return stacked(terms) if single else None

    def norm(self, atom: cp.Expression) -> F.Norm:
        match name(atom):
            case "normNuc" | "sigma_max" as kind:
                shape = (*atom.args[0].shape, 1, 1)[:2]
                return F.TraceNorm(shape) if kind == "normNuc" else F.OperatorNorm(shape)
            case "pnorm":
                return F.L2() if atom.p == 2 else F.Lp(atom.p)
        return F.LInf()

    def squares(self, atom: cp.Expression) -> tuple[Affine, Array, Indices]:
        """`u`, `w` and labels, for an atom each of whose entries is `Σ w_i·u_i²` over a label."""
        if name(atom) == "quad_form":
            sign = 1.0 if atom.is_atom_convex() else -1.0
            form, Q = self.argument(atom.args[0]).upright(), self.value(atom.args[1])
            root, weights = factor(Q if sign > 0 else -Q)
            form = form if root is None else form.after(root)
            return form, sign * weights, np.zeros(len(form), dtype=np.intp)
        form = self.magnitude(atom.args[0])
        return form, *self._square_weights(atom)

    def _square_weights(self, atom: cp.Expression) -> tuple[Array, Indices]:
        count = atom.args[0].size
        if name(atom) == "power":
            return np.ones(count), np.arange(count)
        if (divisor := self.divisor(atom.args[1], ())[0]) < 0:
            raise InputError("quad_over_lin needs a positive second argument.")
        return np.full(count, 1 / divisor), labels(atom)

    def of_atom(self, atom: cp.Expression, w: Array) -> Iterator[Term]:
        kind, first = self.kind(atom), atom.args[0]
        if kind == "other":
            closed = closed_terms(self, atom, w)
            yield from self.terms(self.expanded(atom), w) if closed is None else closed
        elif kind in ("abs", "norm1"):
            w = w if kind == "abs" else w[labels(atom)]
            if self.flatten(first).curved and first.is_nonneg():
                yield from self.terms(self.flatten(first), w)
            else:
                yield from weighted(Abs(self.magnitude(first), w))
        elif kind in ("max", "min") and first.size == atom.size:
            # CVXPY reads the ℓ1 norm of a column as a matrix norm: the largest of one sum.
            yield from self.terms(self.flatten(first), w)
        elif (kind == "pnorm" and atom.p == 2) or (kind == "sigma_max" and 1 in first.shape):
            form, sizes = grouped(atom, self.magnitude(first))
            yield Groups(form, w, sizes)
        elif kind in ("normNuc", "sigma_max"):
            yield OtherNorm(self.argument(first), w, self.norm(atom))
        elif atom.size == 1 and (kind in NORMS or (kind == "max" and name(first) == "abs")):
            yield OtherNorm(self.magnitude(first), w, self.norm(atom))
        elif kind in QUADRATICS:
            yield from self._of_quadratic(atom, w)
        elif kind in ("maximum", "minimum") and len(atom.args) == 2:
            sign = 1.0 if kind == "maximum" else -1.0
            a, b = (self.argument(arg, atom.shape) * sign for arg in atom.args)
            yield from _of_maximum(a, b, w * sign)
        else:
            yield Term(self.argument(atom).after(w[None]))

    def _of_quadratic(self, atom: cp.Expression, w: Array) -> Iterator[Term]:
        inside = self.flatten(atom.args[0])
        if name(atom) != "quad_form" and len(inside) == 1 and inside.curved:
            term = self.sole(inside) if atom.args[0].is_convex() else None
            if isinstance(term, Normed):
                level, norm = term.parts()
                gain = 2 * w[0] * self._square_weights(atom)[0][0] * level**2
                if type(norm) is F.L2 or len(term.form) == 1:
                    yield Squares(term.form, np.full(len(term.form), gain))
                else:
                    yield Whole(term.form, F.Scale(gain, F.Squared(norm)))
                return
        form, weights, groups = self.squares(atom)
        if (weights := 2 * weights * w[groups]).any():
            yield Squares(form, weights)


def _of_maximum(a: Affine, b: Affine, w: Array) -> Iterator[Term]:
    a, b = (a, b) if a.pieces else (b, a)
    if (k := b.ratio(a)) is not None:
        yield Slopes(a, min(k, 1) * w, max(k, 1) * w)
    else:
        yield Slopes(a - b, 0 * w, w)
        yield Term(b.after(w[None]))


def merged_slopes(terms: list[Term]) -> Iterator[Term]:
    """Join `pos(u)` to a `neg(u)` that follows it, and write equal slopes as absolute values."""
    joined: list[Slopes] = []
    for term in terms:
        if not isinstance(term, Slopes):
            yield term
        elif joined and (k := term.form.ratio(joined[-1].form)) is not None:
            last, (lower, upper) = joined[-1], np.sort([k * term.lower, k * term.upper], axis=0)
            joined[-1] = replace(last, lower=last.lower + lower, upper=last.upper + upper)
        else:
            joined.append(term)
    for term in joined:
        if term.form.flipped:
            term = Slopes(-term.form, -term.upper, -term.lower)
        yield Abs(term.form, term.upper) if (term.lower == -term.upper).all() else term
