"""Gather `⟨slope, v⟩` by variable, by moving each linear map to the other side as its adjoint."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import reduce

from lassodual.arithmetic.symbolic import matrices as m
from lassodual.arithmetic.symbolic.expression import (
    Atom,
    Call,
    Expression,
    Symbol,
    atoms,
    call,
    expression,
    total,
    varies,
)
from lassodual.arithmetic.symbolic.templates import Key


def gather(pairs: Iterable[tuple[Expression, Expression]]) -> dict[Atom, Expression]:
    """The coefficient of each variable in a sum of `⟨slope, v⟩`, where each `v` is affine.

    The terms without a variable are under `None`.
    """
    found: dict[Atom, list[Expression]] = defaultdict(list)
    for slope, v in pairs:
        _pull(slope, v, found)
    return defaultdict(Expression, {atom: total(parts) for atom, parts in found.items()})


def is_linear(v: Expression) -> bool:
    """Whether it is made of the variables by products with constants alone."""
    for atom in atoms(v):
        if isinstance(atom, Call) and varies(atom):
            moving = [k for k, arg in enumerate(atom.args) if varies(arg)]
            if atom.primitive not in ("dot", "scaled", "matmul", "multiply") or moving[1:]:
                return False
            if atom.primitive == "scaled" and moving[0] and atom.args[moving[0] + 1] != 1:
                return False
    return True


def _pull(slope: Expression, v: Expression, found: dict[Atom, list[Expression]]) -> None:
    for atom, share in v.terms:
        if not varies(atom):
            found[None].append(m.dot(expression(atom or 1), slope) * share)
        elif isinstance(atom, Symbol):
            found[atom].append(slope * share)
        elif isinstance(atom, Call) and slope.terms:
            for inner_slope, inner in _through(atom, slope * share):
                _pull(inner_slope, inner, found)


def _through(atom: Call, slope: Expression) -> Iterator[tuple[Expression, Expression]]:
    match atom.primitive, atom.args:
        case "scaled", (body, *factors):
            powers = dict(zip(factors[::2], factors[1::2], strict=True))
            inner = next((factor for factor in powers if varies(factor)), body)
            for factor, power in powers.items():
                slope = slope if factor is inner else m.scale(factor, slope, power)
            yield slope if inner is body else m.dot(body, slope), inner
        case "multiply" | "dot", (a, b):
            fixed, inner = (b, a) if varies(a) else (a, b)
            yield m.times(fixed, slope), inner
        case "divide", (inner, fixed):
            yield m.over(slope, fixed), inner
        case "outer", (a, b):
            yield (m.matmul(slope, b), a) if varies(a) else (m.matmul(m.transpose(slope), a), b)
        case "matmul", factors:
            k = next(k for k, factor in enumerate(factors) if varies(factor))
            for factor in factors[:k]:
                slope = m.matmul(m.transpose(factor), slope)
            if factors[k + 1 :]:
                right = reduce(m.matmul, factors[k + 1 :])
                slope = (
                    m.matmul(slope, m.transpose(right))
                    if right.shape[1:]
                    else m.outer(slope, right)
                )
            yield slope, factors[k]
        case "transpose" | "diag", (inner,):
            yield m.BUILDERS[atom.primitive](slope), inner
        case "entries", (inner, key):
            yield _placed(slope, key), inner
        case "blocks", (layout, *parts):
            for key, part in zip(layout.keys, parts, strict=True):
                yield m.entries(slope, key, part.shape), part
        case "named", (operation, *args):
            share, rest = slope.factored()
            for arg, adjoint in zip(args, operation.adjoints, strict=True):
                if adjoint is not None:
                    yield call("named", adjoint, rest, shape=arg.shape) * share, arg
        case _:
            raise ValueError(f"{atom.primitive} is not linear.")


def _placed(v: Expression, key: Key) -> Expression:
    """An array of zeros, with `v` in these entries."""
    first, *others = key.selectors
    if len(first.shape) == 1 and others:
        return m.outer(first, _placed(v, Key(key.axes[1:], tuple(others))))
    v = m.matmul(m.transpose(first), v)
    if not others:
        return v
    return m.matmul(v, others[0]) if others[0].shape[1:] else m.outer(v, others[0])
