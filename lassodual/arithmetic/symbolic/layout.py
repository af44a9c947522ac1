"""What the printer must know of an expression first: its brackets and its indices."""

from typing import Any

from lassodual.arithmetic.symbolic.expression import (
    Call,
    Expression,
    Symbol,
    atoms,
    expression,
    total,
    varies,
)
from lassodual.arithmetic.symbolic.templates import (
    BINDING,
    ENTRYWISE,
    OPERATOR,
    PRODUCT,
    SUM,
    TIGHT,
)


def tightness(part: Expression, index: str) -> int:
    """How tightly it holds together, which decides whether it needs brackets."""
    if not part.terms:
        return TIGHT
    (atom, share), *others = part.terms
    if others or share < 0:
        return SUM
    if atom is None:
        return TIGHT if share.denominator == 1 else OPERATOR
    most = TIGHT if share == 1 else PRODUCT
    if not isinstance(atom, Call) or (index and atom.shape and atom.primitive not in ENTRYWISE):
        return most
    if atom.primitive == "scaled" and (min(atom.args[2::2]) < 0 or atom.args[0].call("divide")):
        return OPERATOR
    if atom.primitive == "power" and atom.args[1] == 0.5:
        return most
    if atom.primitive == "sum_squares" and running_index(*atom.args):
        return OPERATOR
    if atom.primitive == "dot" and summed(*atom.args):
        return OPERATOR
    if atom.primitive == "dot" and atom.args[0].shape[1:]:
        return OPERATOR if atom.args[0].call("ones") and not atom.args[1].call("abs") else most
    return min(BINDING.get(atom.primitive, TIGHT), most)


def running_index(part: Expression) -> str:
    """`k` counts groups, and `i` the rows or columns that have a norm. Entries need none."""
    calls = {atom.primitive for atom in atoms(part) if isinstance(atom, Call)}
    return "k" if "group_norms" in calls else "i" if "axis_norms" in calls else ""


def untaken(part: Any, sets: set[Symbol | None]) -> Any:
    """`part` with `v[I]` read as `v`. `sets` gathers each `I`, and `None` for a whole vector."""
    if isinstance(part, Expression):
        return total(expression(untaken(atom, sets) or 1) * c for atom, c in part.terms)
    if not isinstance(part, Symbol | Call) or not part.shape:
        return part
    if isinstance(part, Call) and part.primitive == "take":
        sets.add(part.args[1])
        return part.args[0]
    if isinstance(part, Symbol) or part.primitive not in ENTRYWISE:
        sets.add(None)
        return part
    return Call(part.primitive, tuple(untaken(arg, sets) for arg in part.args), part.shape)


def summed(a: Expression, b: Expression) -> bool:
    """Whether an inner product reads better as a sum over entries."""
    calls = (atom for atom, _ in b.terms if isinstance(atom, Call))
    calls = (atom for atom in calls if atom.primitive != "divide" or varies(atom.args[1]))
    curved = any(atom.primitive in ENTRYWISE - {"scaled", "multiply"} for atom in calls)
    short = a.call("ones") and b.call("abs", "square")
    return not short and (curved or bool(running_index(b)))
