"""Find a loss, a penalty and an intercept in the terms, in forms that `recognition` knows."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lassodual import functions as F
from lassodual.arithmetic.structures import Partition
from lassodual.data.inputs import Array, Indices
from lassodual.verbs.dualize.affine import Affine
from lassodual.verbs.dualize.assembly import Assembly, Intercept, Parts, columns_of, is_direct
from lassodual.verbs.dualize.expressions import numbering
from lassodual.verbs.dualize.losses import loss_function
from lassodual.verbs.dualize.terms import (
    Bounds,
    Groups,
    OtherNorm,
    Softmax,
    Squares,
    Term,
    Whole,
    stacked,
    uniform,
)


def _is_penalty(term: Any) -> bool:
    """Whether the term is a norm of groups or of sorted sizes, of the unknowns themselves."""
    known = type(term) is Groups or (type(term) is OtherNorm and type(term.inner) is F.SortedL1)
    plain = known and is_direct(term) and not term.form.offset.any()
    return bool(plain and uniform(np.abs(term.form.picks[1])))


def _intercept(sums: Assembly, loss: Affine, penalised: Any, signs: bool) -> Indices:
    """The one free unknown, if it adds the same to every row and is not just a weight of 0."""
    special = sums.bounded | (sums.l2 > 0)
    free = sums.columns[~(special | penalised)[sums.columns]]
    if not (special.any() and len(free) == 1):
        free = np.intersect1d(free, [s[0] for _, s in sums.reader.leaves if len(s) == 1])
    if len(free) == 1 and len(sums.columns) > 1:
        column = _column(loss, free[0])[0]
        if column[0] and uniform(np.abs(column) if signs else column):
            return free.astype(np.intp)
    return np.arange(0)


def _column(form: Affine, col: int) -> tuple[Array, Affine]:
    """One column of the matrix, and the form without it."""
    own, rest = form.split(range(col, col + 1))
    return np.bincount(own.entries.rows, own.entries.values, len(form)).astype(float), rest


def lasso(sums: Assembly) -> Parts | None:
    """The problem as a Lasso, if it is one."""
    losses = sums.others
    sqrt = len(losses) == 1 and type(losses[0]) is Groups and len(losses[0].sizes) == 1
    if sums.slope.any() or not losses or (sqrt and sums.l2.any()):
        return None
    if not (sqrt or all(type(term) is Squares for term in losses)):
        return None
    if sums.bounded.any() and not (sums.positive == sums.bounded).all():
        return None
    loss = stacked(losses)
    if sqrt:
        loss = Whole(loss.form * (loss.weights[0] * sums.frozen(loss.factor)), F.L2())
    for free in (_intercept(sums, loss.form, sums.l1 > 0, signs=False), np.arange(0)):
        columns = np.setdiff1d(sums.columns, free)
        penalty = sums.penalty(columns)
        rest = sums.beside(penalty)
        if any(isinstance(term, Bounds) for term in rest) or (free.size and rest):
            continue
        loss = stacked([loss, *rest])
        form, intercept = loss.form, None
        if free.size:
            column, form = _column(form, free[0])
            intercept = Intercept(free, float(column[0]))
        f: F.Function = F.Shift(loss.outer(sums.reader.hold), 0.0 - form.offset)
        f = F.AddConstant(f, sums.constant) if sums.constant else f
        A = form.matrix(columns, sums.reader.sparse)
        return Parts(f, A, penalty.outer(sums.reader.hold), columns, intercept)
    return None


def _penalty(sums: Assembly, norm: Any, x: Indices) -> F.Function | None:
    """`g`, if all that acts on the columns `x` is one norm, with one ridge and one sign."""
    cols = x.ravel(order="F")
    plain = sums.penalty(cols)
    if sums.beside(plain) or np.setdiff1d(np.flatnonzero(sums.l1), cols).size:
        return None
    if norm is None:
        return plain.outer(sums.reader.hold)
    place = np.full(sums.reader.width, -1)
    place[cols] = np.arange(len(cols))
    taken, l1 = place[columns_of(norm)], plain.weights * sums.frozen(plain.factor)
    weights = norm.weights * sums.frozen(norm.factor) * abs(norm.form.picks[1][0])
    if taken.min() < 0 or l1[taken].any():
        return None
    inner: F.SortedL1 | F.GroupNorm
    if type(norm) is not Groups:
        if len(taken) < len(cols):
            return None
        alpha, inner = weights[0], F.SortedL1(norm.inner.sequence, plain.positive)
    else:
        # Each other row of x is a group too. CVXPY reads the norm of one entry as its size.
        others = np.setdiff1d(np.arange(len(cols)), taken)
        labels = np.empty(len(cols), dtype=np.intp)
        labels[taken] = np.repeat(np.arange(len(weights)), norm.sizes)
        _, firsts, rows = np.unique(others % len(x), return_index=True, return_inverse=True)
        labels[others] = len(weights) + rows
        if l1.any() and x.shape[1] > 1:
            return None
        weights = np.append(weights, l1[others[firsts]])
        alpha = weights[0] if uniform(weights) else 1.0
        groups = Partition(np.argsort(labels, kind="stable"), np.bincount(labels))
        inner = F.GroupNorm(groups, None if uniform(weights) else weights, plain.positive)
    return F.ElasticNet(alpha, plain.l2, inner) if plain.l2 else F.Scale(alpha, inner)


def _layouts(sums: Assembly, loss: Term, penalised: Any) -> Iterator[tuple[Indices, Indices]]:
    """Guesses at the rows of the fit and the columns of `x`, each with a column for each task."""
    variable, span = max(sums.reader.variables, key=lambda pair: len(pair[1]))
    size = len(loss.form)
    if variable.ndim == 2 and min(variable.shape) > 1 and span.start in sums.columns:
        matrix = numbering(variable.shape, span.start)
        for x in (matrix, matrix.T):
            if size % (tasks := x.shape[1]) == 0:
                yield numbering((size // tasks, tasks)), x
                if type(loss) is not Softmax:
                    yield numbering((tasks, size // tasks)).T, x
    signs = getattr(loss, "name", None) == "logistic"
    for free in (_intercept(sums, loss.form, penalised, signs), np.arange(0)):
        yield np.arange(size)[:, None], np.setdiff1d(sums.columns, free)[:, None]


def _design(sums: Assembly, form: Affine, rows: Indices, x: Indices) -> Any:
    """`A`, the intercept and the labels that multiply the rows, if all tasks have the same."""
    parts = [form.take(each) for each in rows.T]
    own = [np.setdiff1d(part.columns(), cols) for part, cols in zip(parts, x.T, strict=True)]
    free, intercept, signs = np.concatenate(own), None, np.ones(len(rows))
    if not np.array_equal(np.sort(free), np.setdiff1d(sums.columns, x)):
        return None
    if free.size:
        if any(len(each) != 1 for each in own):
            return None
        columns, rests = zip(*map(_column, parts, free), strict=True)
        signs = signs if uniform(columns[0]) else np.sign(columns[0])
        if not (columns[0][0] and uniform(np.ravel(columns * signs))):
            return None
        intercept = Intercept(free, float(columns[0][0] * signs[0]))
        parts = [rest if (signs == 1).all() else rest * signs for rest in rests]
    matrices = (
        part.matrix(cols, sums.reader.sparse) for part, cols in zip(parts, x.T, strict=True)
    )
    A = next(matrices)
    return None if any((other != A).sum() for other in matrices) else (A, intercept, signs)


def regression(sums: Assembly) -> Parts | None:
    """The problem as one loss and one penalty, if it is those."""
    norms = [term for term in sums.others if _is_penalty(term)][-1:]
    losses = [term for term in sums.others if term not in norms]
    if len(losses) != 1:
        return None
    (loss,), norm, penalised = losses, next(iter(norms), None), sums.l1 > 0
    penalised[columns_of(norm) if norm else []] = True
    for rows, x in _layouts(sums, loss, penalised):
        if (g := _penalty(sums, norm, x)) and (design := _design(sums, loss.form, rows, x)):
            A, intercept, signs = design
            if (f := loss_function(sums, loss, rows.ravel(order="F"))) is None:
                return None
            f = f if (signs == 1).all() else F.Stretch(f, np.tile(signs, x.shape[1]))
            tasks = x.shape[1] if x.shape[1] > 1 else None
            return Parts(f, A, g, x.ravel(order="F"), intercept, tasks)
    return None
