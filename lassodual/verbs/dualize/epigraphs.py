"""Bound one atom by an affine map, entry by entry."""

from typing import TYPE_CHECKING

import cvxpy as cp
import numpy as np

from lassodual import functions as F
from lassodual.data.inputs import Array, Indices
from lassodual.functions.cone import Cone
from lassodual.verbs.dualize.affine import Affine, stack
from lassodual.verbs.dualize.atoms import EXTREMES, QUADRATICS, grouped
from lassodual.verbs.dualize.cones import Cones
from lassodual.verbs.dualize.expressions import labels
from lassodual.verbs.dualize.terms import Whole

if TYPE_CHECKING:
    from lassodual.verbs.dualize.reader import Reader


def below(reader: "Reader", atom: cp.Expression, bound: Affine) -> None:
    """Add `atom ≤ bound`, or `atom ≥ bound` for a concave atom."""
    kind, first = reader.kind(atom), atom.args[0]
    if kind == "other":
        reader.nonpositive((reader.expanded(atom) - bound) * (1 if atom.is_convex() else -1))
    elif kind in ("abs", "norm_inf"):
        bound, form = (
            bound if kind == "abs" else bound.take(labels(atom)),
            reader.magnitude(first),
        )
        if bound.pieces:
            reader.nonpositive(stack([form - bound, -form - bound]))
        else:
            reader.between(form, -bound.offset, bound.offset)
    elif kind in EXTREMES:
        sign, entrywise = (1 if "max" in kind else -1), kind.endswith("imum")
        for arg in atom.args:
            form = reader.flatten(arg, atom.shape if entrywise else None)
            reader.nonpositive((form - (bound if entrywise else bound.take(labels(atom)))) * sign)
    elif kind == "norm1":
        reader.nonpositive(reader.flatten(cp.abs(first)).summed(labels(atom), atom.size) - bound)
    elif kind in QUADRATICS:
        form, weights, groups = reader.squares(atom)
        _squares_below(reader, form, weights, groups, bound if atom.is_atom_convex() else -bound)
    else:
        form = reader.magnitude(first) if kind == "pnorm" else reader.argument(first)
        _norms_below(reader, reader.norm(atom), *grouped(atom, form), bound)


def _squares_below(
    reader: "Reader", form: Affine, weights: Array, groups: Indices, bound: Affine
) -> None:
    """`‖u‖² ≤ t` is `‖(2u, t − 1)‖ ≤ t + 1`."""
    rows, groups = form * (2 * np.sqrt(np.abs(weights))), np.r_[groups, : len(bound)]
    rows = stack([rows, bound - 1.0]).take(np.argsort(groups, kind="stable"))
    _norms_below(reader, F.L2(), rows, np.bincount(groups), bound + 1.0)


def _norms_below(
    reader: "Reader", norm: F.Norm, form: Affine, sizes: Indices, bound: Affine
) -> None:
    groups = np.r_[: len(sizes), np.repeat(np.arange(len(sizes)), sizes)]
    rows = stack([bound, form]).take(np.argsort(groups, kind="stable"))
    if type(norm) is F.L2:
        reader.found.append(Cones(rows, sizes + 1))
    else:
        for block in np.arange(len(rows)).reshape(len(sizes), -1):
            reader.found.append(Whole(rows.take(block), Cone(norm, np.array([len(block)]))))
