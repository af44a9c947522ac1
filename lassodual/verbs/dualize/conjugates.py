"""The atoms beyond norms and squares whose conjugates have a closed form, as terms."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import cvxpy as cp
import numpy as np

from lassodual import functions as F
from lassodual.data.inputs import Array
from lassodual.verbs.dualize.affine import Affine
from lassodual.verbs.dualize.expressions import labels, name
from lassodual.verbs.dualize.reduction import takes_any_sign
from lassodual.verbs.dualize.terms import (
    Bounds,
    Equal,
    OtherNorm,
    Smooth,
    Softmax,
    Term,
    Whole,
    times,
    weighted,
)

if TYPE_CHECKING:
    from lassodual.verbs.dualize.atoms import Atoms


def _nonnegative(form: Affine) -> Term:
    return Bounds(form.linear(), -form.offset, np.full(len(form), np.inf))


def _of_positive(form: Affine, w: Array, inner: F.Function, key: object) -> Iterator[Term]:
    """An entry with no weight still has to lie in the function's domain."""
    yield from weighted(Smooth(form, w, inner, key))
    if not w.all():
        yield _nonnegative(form.take(np.flatnonzero(w == 0)))


def _of_power(reader: "Atoms", atom: cp.Expression, w: Array) -> Iterator[Term]:
    (base,), p = atom.args, atom.p_used
    if p < 1:
        yield from _of_positive(reader.argument(base), -w * float(p), F.Power(p), ("power", p))
        return
    free = takes_any_sign(atom) or base.is_nonneg()
    form = reader.magnitude(base) if free else reader.argument(base)
    yield from weighted(Smooth(form, w * float(p), F.Power(p), ("power", p)))
    if not free:
        yield _nonnegative(form)


def _of_divergence(reader: "Atoms", atom: cp.Expression, w: Array) -> Iterator[Term]:
    """`a·log(a/b)`, plus `b − a` for `kl_div`, where one of the two is a positive constant."""
    a, b = (reader.argument(arg, atom.shape) for arg in atom.args)
    if a.pieces:
        yield from _of_positive(a, w, F.Entropy(), "entr")
        linear = a * (1 - np.log(b.offset))
    else:
        yield from _of_positive(b, w * a.offset, F.NegativeLog(), "log")
        linear = a * np.log(a.offset)
    yield Term((linear + b - a if name(atom) == "kl_div" else linear).after(w[None]))


def _sequence(reader: "Atoms", atom: cp.Expression) -> Array | None:
    """The weights of the entries when sorted downward, if they make a norm."""
    size = atom.args[0].size
    if name(atom) == "sum_largest":
        return np.clip(atom.k - np.arange(size, dtype=float), 0, 1)
    given = np.sort(reader.numbers(atom.args[1], atom.args[1].shape))[::-1]
    return np.pad(given, (0, size - len(given))) if given[0] > 0 <= given[-1] else None


def closed_terms(reader: "Atoms", atom: cp.Expression, w: Array) -> list[Term] | None:
    """The terms of `⟨w, atom⟩`, or `None` if the atom has no closed conjugate in that form."""
    kind, first = name(atom), atom.args[0]
    match kind:
        case "huber":
            delta = float(reader.value(atom.M).item())
            form = reader.magnitude(first)
            return [*weighted(Smooth(form, 2 * w, F.Huber(delta), (kind, delta)))] if delta else []
        case "exp" | "logistic":
            inner = F.Exp() if kind == "exp" else F.Logistic()
            return [*weighted(Smooth(reader.argument(first), w, inner, kind))]
        case "log" | "log1p":
            form = reader.argument(first) + float(kind == "log1p")
            return [*_of_positive(form, -w, F.NegativeLog(), "log")]
        case "entr":
            form = reader.argument(first)
            return [*_of_positive(form, -w, F.Entropy(), kind), Term(form.after(-w[None]))]
        case "rel_entr" | "kl_div":
            fixed = [arg for arg in atom.args if arg.is_constant()]
            if fixed and reader.numbers(fixed[0], atom.shape).min() > 0:
                return [*_of_divergence(reader, atom, w)]
        case "power":
            return [*_of_power(reader, atom, w)]
        case "log_sum_exp":
            rows = np.argsort(labels(atom), kind="stable").reshape(atom.size, -1)[w != 0]
            return [Softmax(reader.argument(first).take(rows.ravel()), w[w != 0], rows.shape[1])]
        case "dotsort" | "sum_largest" if name(first) == "abs" and atom.size == 1:
            if (sequence := _sequence(reader, atom)) is not None:
                return [OtherNorm(reader.magnitude(first), w, F.SortedL1(sequence))]
        case "sum_largest" if atom.size == 1:
            largest = F.SumLargest(min(atom.k, first.size))
            return [Whole(reader.argument(first), times(w[0], largest))]
        case "log_det":
            return [Whole(reader.argument(first), times(-w[0], F.NegativeLogDet(first.shape[0])))]
        case "lambda_max" if first.ndim == 2:
            form = reader.argument(first)
            terms: list[Term] = [Whole(form, times(w[0], F.LargestEigenvalue(first.shape[0])))]
            if not first.is_symmetric():
                terms.append(Equal(reader.flatten(cp.upper_tri(first - first.T))))
            return terms
    return None
