"""Write a regression's loss with the objective's linear and constant terms inside it.

A likelihood such as `Σ log(1 + exp z) − y·z` reaches the terms with `Aᵀy` multiplied out, so `y`
has to be found again.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import cvxpy as cp
import numpy as np
import scipy.sparse as sp

from lassodual import functions as F
from lassodual.data.inputs import Array, Indices
from lassodual.verbs.dualize.affine import Affine
from lassodual.verbs.dualize.assembly import Assembly
from lassodual.verbs.dualize.reader import Reader
from lassodual.verbs.dualize.splitting import unsplit
from lassodual.verbs.dualize.terms import (
    Abs,
    Groups,
    Hold,
    Slopes,
    Smooth,
    Softmax,
    Squares,
    times,
    uniform,
)

# Two ways to add up the same products agree to this share of their sizes.
SAME = 2.0**-44
# The exponential of an offset below this is far from overflow and underflow.
LARGEST_OFFSET = 100


class _Marked(Reader):
    """Adds new unknowns to each product with a matrix. They show where its entries go."""

    def __init__(self, problem: cp.Problem) -> None:
        self.marks: list[tuple[Affine, Affine]] = []
        super().__init__(problem)

    def _product(self, product: cp.Expression) -> Affine:
        form = super()._product(product)
        if isinstance(product, cp.multiply) or form.curved or form.picks or product.size == 1:
            return form
        for earlier, marks in self.marks:
            if form.ratio(earlier) == 1:
                return form + marks
        self.marks.append((form, self.flatten(cp.Variable(len(form)))))
        return form + self.marks[-1][1]


def _guesses(sums: Assembly, loss: Any) -> Iterator[Array]:
    """Vectors `t` for which `⟨t, form⟩` may have the objective's slope."""
    reader = _Marked(sums.reader.problem)
    marked = Assembly(reader, unsplit(reader)[0], reader.unknowns())
    for term in marked.others:
        for _, marks in reader.marks if len(term.form) == len(loss.form) else ():
            first = marks.columns()[0]
            if picks := term.form.split(range(first, first + len(marks)))[0].picks:
                yield marked.slope[picks[0]] / np.where(picks[1], picks[1], np.inf)
    # The user multiplied it out. Where rows outnumber columns, many vectors have that product.
    from scipy.optimize import nnls

    if type(loss) in (Smooth, Softmax) and not sp.issparse(M := loss.form.matrix(sums.columns)):
        with suppress(RuntimeError):
            t = -nnls(M.T, -sums.slope[sums.columns])[0]
            weights = loss.row_weights
            yield np.round(t / weights) * weights
            if getattr(loss, "name", None) == "exp":
                yield t


def _tilt(sums: Assembly, loss: Any) -> Array | None:
    """The objective's linear term, as a slope for each row of the loss."""
    form, width = loss.form, len(sums.slope)
    if not sums.slope.any():
        return np.zeros(len(form))
    for t in _guesses(sums, loss):
        if (np.abs(form.slope(t, width) - sums.slope) <= SAME * form.slope(t, width, True)).all():
            return t
    return None


def _quantile(loss: Slopes, t: Array, hold: Hold) -> F.Function | None:
    widths = loss.upper - loss.lower
    levels = (loss.upper + t) / widths
    if not (np.ptp(levels) <= SAME and 0 < levels[0] < 1):
        return None
    return Smooth(loss.form, widths, F.Quantile(levels[0]), None).function(hold)


def _multinomial(loss: Softmax, t: Array) -> F.Function | None:
    """The tilt must be exactly minus each row's weight, at its label."""
    labels = np.round(-t / loss.row_weights)
    if loss.form.offset.any() or np.abs(t / loss.row_weights + labels).max() > SAME:
        return None
    if uniform(loss.weights):
        return times(loss.weights[0], F.Tilt(F.LogSumExp(loss.shape), -labels))
    return F.Tilt(F.LogSumExp(loss.shape, loss.weights), -labels * loss.row_weights)


def loss_function(sums: Assembly, loss: Any, order: Indices) -> F.Function | None:
    """`f`, of the loss's rows in that order, if that can hold all that is linear."""
    if type(loss) is Abs:
        weights = loss.weights * sums.frozen(loss.factor)
        loss = Slopes(loss.form, -weights, weights)
    if (
        type(loss) not in (Squares, Groups, Smooth, Slopes, Softmax)
        or (t := _tilt(sums, loss)) is None
    ):
        return None
    constant, f = sums.constant, None
    if type(loss) is Groups:
        loss, t = replace(loss, form=loss.form.take(order)), t[order]
    elif type(loss) is not Softmax:
        loss, t = loss.take(order), t[order]
    if type(loss) is Softmax:
        f = _multinomial(loss, t)
    elif type(loss) is Slopes:
        f, constant = _quantile(loss, t, sums.reader.hold), constant - float(t @ loss.form.offset)
    elif type(loss) is not Groups or len(loss.sizes) == 1:
        if getattr(loss, "name", None) == "exp" and np.abs(loss.form.offset).max() < LARGEST_OFFSET:
            # An offset, such as the log of an exposure, is a sample weight.
            weights = loss.weights * np.exp(loss.form.offset)
            loss = replace(loss, form=loss.form.linear(), weights=weights)
        f = loss.function(sums.reader.hold)
        f = F.Tilt(f, t) if t.any() else f
    return F.AddConstant(f, constant) if f and constant else f
