"""Undo `z == Ax`: a variable that only names an expression is replaced by it."""

from dataclasses import replace

import numpy as np

from lassodual.verbs.dualize.affine import Affine
from lassodual.verbs.dualize.reader import Reader
from lassodual.verbs.dualize.terms import Abs, Bounds, Equal, Groups, Squares, Term

# Each equality is compared with every term. A problem with more than these is a chain of
# equations, whose sparsity substitution would ruin anyway.
MOST_EQUALITIES = 4


def _substituted(term: Term, span: range, definition: Affine) -> Term:
    own, rest = term.form.split(span)
    if not own.pieces:
        return term
    if type(term) is Term:
        return Term(rest + definition.after(own.matrix(np.array(span))))
    cols, scales = own.picks  # type: ignore[misc]
    form = rest + definition.take(np.where(scales != 0, cols - span.start, -1)) * scales
    if isinstance(term, Bounds):
        return Bounds(form.linear(), term.lower - form.offset, term.upper - form.offset)
    return replace(term, form=form.upright() if isinstance(term, Abs | Groups | Squares) else form)


def _definition(reader: Reader, equality: Term, others: list[Term]) -> tuple[range, Affine] | None:
    """A variable that the equality defines, and that one other term takes entry by entry."""
    for _, span in reader.leaves_in(equality.form):
        if len(span) != len(equality.form):
            continue
        own, rest = equality.form.split(span)
        if own.picks is None or not own.picks[1].all() or not rest.pieces:
            continue
        uses = [term.form.split(span)[0] for term in others if type(term) is not Term]
        uses = [use for use in uses if use.pieces]
        if len(uses) == 1 and uses[0].picks is not None:
            cols, scales = own.picks
            return span, (rest * (-1 / scales)).take(np.argsort(cols))
    return None


def unsplit(reader: Reader) -> tuple[list[Term], list[tuple[range, Affine]]]:
    """The terms that remain, and the definitions. Each may use those after it."""
    terms, definitions = reader.found, []
    equalities = [term for term in terms if isinstance(term, Equal)]
    for equality in equalities if len(equalities) <= MOST_EQUALITIES else ():
        others = [term for term in terms if term is not equality]
        if len(others) < len(terms) and (found := _definition(reader, equality, others)):
            definitions.append(found)
            terms = [_substituted(term, *found) for term in others]
    return terms, definitions
