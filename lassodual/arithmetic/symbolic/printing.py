"""Print expressions and conditions as a person would write them."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from lassodual.arithmetic.primitives import Condition
from lassodual.arithmetic.structures import Form, Partition
from lassodual.arithmetic.symbolic.expression import (
    Atom,
    Call,
    Expression,
    Symbol,
    atoms,
    expression,
    varies,
)
from lassodual.arithmetic.symbolic.text import Text, fill, join, number, subscript

# How tightly a piece of text holds together. A looser piece is bracketed inside a tighter one.
SUM, OPERATOR, PRODUCT, TIGHT = range(4)
BINDING = dict.fromkeys(["sum", "max", "divide", "xlogx"], OPERATOR)
BINDING |= dict.fromkeys(["multiply", "matvec", "square", "sum_squares"], PRODUCT)
BINDING |= dict.fromkeys(["quadratic", "inverse_quadratic", "exp", "softplus"], PRODUCT)
# Primitives whose arguments are printed whole, with no brackets of their own.
TEMPLATES = {
    "abs": "|{a}|",
    "pos": "({a})₊",
    "sign": "sign({a})",
    "exp": "exp({a})",
    "softplus": "log(1 + exp({a}))",
    "maximum": "max({a}, {b})",
    "huber": "huber_{b}({a})",
}
# A longer vector is shown by its first entries and its last.
SHOWN_ENTRIES, LEADING = 6, 3


def write(template: str, **parts: Any) -> Text:
    """A template whose fields are text, expressions or lists of conditions."""
    return fill(template, **{field: show(part) for field, part in parts.items()})


def show(part: Any, index: str = "", binding: int = SUM) -> Text:
    """With an `index`, a vector is printed as that entry of it."""
    if isinstance(part, Text):
        return part
    if isinstance(part, list):
        return _conditions(part)
    if isinstance(part, Symbol):
        return part.name
    if not part.terms:
        return number(0)
    # Lead with a positive term, where there is one.
    first = next((term for term in part.terms if term[1] > 0), part.terms[0])
    text = fill("{a}" if first[1] > 0 else "−{a}", a=_term(first, index))
    for term in part.terms:
        if term is not first:
            text = fill("{a} + {b}" if term[1] > 0 else "{a} − {b}", a=text, b=_term(term, index))
    return fill("({a})", a=text) if _binding(part, index) < binding else text


def _binding(part: Expression, index: str) -> int:
    (atom, share), *others = part.terms
    if others or share < 0:
        return SUM
    if not isinstance(atom, Call) or (index and atom.primitive == "matvec"):
        return TIGHT if share == 1 else PRODUCT
    return min(BINDING.get(atom.primitive, TIGHT), TIGHT if share == 1 else PRODUCT)


def _term(term: tuple[Atom, Fraction], index: str) -> Text:
    atom, size = term[0], abs(term[1])
    if atom is None:
        return number(size)
    if isinstance(atom, Call) and atom.primitive == "divide":
        top, bottom = atom.args
        if size.numerator == 1 and size.denominator < 10:
            size, bottom = Fraction(1), bottom * size.denominator
        body = _quotient(top, bottom, index)
    else:
        body = _atom(atom, index)
    if size == 1:
        return body
    factor = number(size)
    if "/" in factor.plain:
        factor = Text(f"({factor.plain})", factor.latex)
    apart = "e" in factor.plain or body.plain[0].isdigit()
    return fill("{a}·{b}", a=factor, b=body) if apart else _beside(factor, body)


def _beside(a: Text, b: Text) -> Text:
    """A product without a sign. A word such as `exp`, or a long name, gets a space."""
    words = (a.plain[-2:], b.plain[:2])
    spaced = any(len(w) == 2 and w.isascii() and w.isalpha() and w.islower() for w in words)
    return fill("{a} {b}" if spaced else "{a}{b}", a=a, b=b)


def _quotient(top: Expression, bottom: Expression, index: str) -> Text:
    return Text(
        f"{show(top, index, PRODUCT).plain}/{show(bottom, index, TIGHT).plain}",
        rf"\frac{{{show(top, index).latex}}}{{{show(bottom, index).latex}}}",
    )


def _index(part: Expression) -> str:
    """`k` counts groups, and `i` entries."""
    grouped = any(isinstance(a, Call) and a.primitive == "group_norms" for a in atoms(part))
    return "k" if grouped else "i"


def _untaken(part: Any, sets: set[Symbol | None]) -> Any:
    """`part` with `v[I]` read as `v`. `sets` gathers each `I`, and `None` for a whole vector."""
    if isinstance(part, Expression):
        return sum(
            (expression(_untaken(atom, sets) or 1) * c for atom, c in part.terms), Expression()
        )
    if not isinstance(part, Symbol | Call) or not part.vector:
        return part
    if isinstance(part, Symbol) or part.primitive in ("matvec", "group_norms"):
        sets.add(None)
        return part
    if part.primitive == "take":
        sets.add(part.args[1])
        return part.args[0]
    return Call(part.primitive, tuple(_untaken(arg, sets) for arg in part.args))


def _over_entries(word: Text, v: Expression) -> Text:
    """A sum or a maximum. If it runs over one set of indices, that goes under the operator."""
    sets: set[Symbol | None] = set()
    whole, index = _untaken(v, sets), _index(v)
    if len(sets) > 1 or None in sets:
        return fill("{a} {b}", a=subscript(word, index), b=show(v, index, OPERATOR))
    over = write(index + "∈{chosen}", chosen=sets.pop())
    operator = Text(f"{word.plain}_({over.plain})", f"{word.latex}_{{{over.latex}}}")
    return fill("{a} {b}", a=operator, b=show(whole, index, OPERATOR))


def _atom(atom: Symbol | Call, index: str) -> Text:
    index = index if atom.vector else ""
    if isinstance(atom, Symbol):
        return subscript(atom.name, index) if index else atom.name
    if atom.primitive in TEMPLATES:
        parts = (show(arg, index) for arg in atom.args)
        return fill(TEMPLATES[atom.primitive], **dict(zip("ab", parts, strict=False)))
    match atom.primitive, atom.args:
        case "multiply", (a, b):
            left, right = show(a, index, PRODUCT), show(b, index, OPERATOR)
            if a.vector and not index:
                return fill("{a}∘{b}", a=left, b=right)
            return _beside(left, right)
        case "square", (v,):
            return fill("{a}²", a=show(v, index, TIGHT))
        case "xlogx", (v,):
            return fill("{a} log({b})", a=show(v, index, PRODUCT), b=show(v, index))
        case "sum" | "max", (v,):
            return _over_entries(fill("Σ" if atom.primitive == "sum" else "max"), v)
        case "group_norms", (v, groups):
            return write("‖{a}[{G}ₖ]‖₂", a=show(v, "", TIGHT), G=groups)
        case "take", (v, indices):
            entries = write("{a}[{b}]", a=show(v, "", TIGHT), b=indices)
            return subscript(entries, index) if index else entries
        case "matvec", (matrix, v):
            product = _beside(matrix.name, show(v, "", TIGHT))
            return subscript(fill("({a})", a=product), index) if index else product
    return _to_number(atom)


def _to_number(atom: Call) -> Text:
    match atom.primitive, atom.args:
        case "inner", (a, b):
            return write("⟨{a}, {b}⟩", a=a, b=b)
        case "sum_squares", (v,):
            return write("‖{v}‖²", v=v)
        case "norm", (v, math.inf):
            return write("‖{v}‖∞", v=v)
        case "norm", (v, order):
            bars, digits = write("‖{v}‖", v=v), number(order)
            if digits.plain.isdigit():
                return subscript(bars, digits.plain)
            return Text(f"{bars.plain}_({digits.plain})", f"{bars.latex}_{{{digits.latex}}}")
        case "singular_norm", (v, _, order):
            return write("‖mat({v})‖_tr" if order == 1 else "‖mat({v})‖_op", v=v)
        case "support", (G, h, v):
            return write("max{{⟨{v}, t⟩ : {G}t ≤ {h}}}", v=v, G=G, h=h)
    Q, v = atom.args
    template = "⟨{v}, {Q}{w}⟩" if atom.primitive == "quadratic" else "⟨{v}, {Q}⁻¹{w}⟩"
    return write(template, v=v, Q=Q, w=show(v, "", TIGHT))


def _conditions(conditions: list[Condition]) -> Text:
    """The variable side comes first and without a minus sign; two bounds on it make a chain."""
    sides: dict[tuple[Expression, int], dict[str, Expression]] = {}
    for condition in conditions:
        v, bound, relation = condition.left, condition.right, str(condition.relation)
        if relation == "<=" and not varies(v):
            v, bound, relation = bound, v, ">="
        if not bound.terms and relation != "abs<=" and varies(v):
            bound = -Expression(tuple(term for term in v.terms if not varies(term[0])))
            v += bound
        share, v = v.factored()
        if share < 0:
            relation = {"<=": ">=", ">=": "<="}.get(relation, relation)
        bound = bound / (abs(share) if relation == "abs<=" else share)
        chains = relation in ("<=", ">=") and relation not in sides.get((v, 0), {})
        sides.setdefault((v, 0 if chains else 1 + len(sides)), {})[relation] = bound
    return join(",  ", [_bounded(v, bounds) for (v, _), bounds in sides.items()])


def _bounded(v: Expression, bounds: dict[str, Expression]) -> Text:
    if len(bounds) == 2:
        return write("{a} ≤ {v} ≤ {b}", a=bounds[">="], v=v, b=bounds["<="])
    ((relation, bound),) = bounds.items()
    if relation == "abs<=":
        return write("|{v}| ≤ {b}" if bound.vector else "‖{v}‖∞ ≤ {b}", v=v, b=bound)
    template = {"<=": "{v} ≤ {b}", ">=": "{v} ≥ {b}", "==": "{v} = {b}"}[relation]
    if v.vector and _index(v) == "k":
        return fill(template + '" for all "k', v=show(v, "k"), b=show(bound, "k"))
    return write(template, v=v, b=bound)


def restricted(formula: Expression, conditions: list[Condition]) -> Text:
    """A function's value, with its domain where that is not everything."""
    if not conditions:
        return show(formula)
    return write('{a}  "if "{b},  "else "+∞', a=formula, b=conditions)


def describe(symbol: Symbol) -> Text:
    """What a constant stands for."""
    data = symbol.data.data if isinstance(symbol.data, Form) else symbol.data
    if isinstance(data, Partition):
        return write('{a}" has "{b}" groups"', a=symbol, b=number(len(data.sizes)))
    values = data if isinstance(data, np.ndarray) else data.value
    if np.ndim(values) == 2:
        rows, cols = (Text(str(size), str(size)) for size in values.shape)
        return write('{a}" is "{rows} × {cols}', a=symbol, rows=rows, cols=cols)
    entries = np.ravel(values)
    kept = entries if len(entries) <= SHOWN_ENTRIES else entries[np.r_[:LEADING, -1]]
    shown = [number(entry) for entry in kept.tolist()]
    if len(kept) < len(entries):
        # In a set, dots would promise that nothing is skipped.
        if values is data and (np.diff(entries) != 1).any():
            return write('{a}" has "{b}" indices"', a=symbol, b=number(len(entries)))
        shown.insert(LEADING, fill("…"))
    template = "{a} = {{{b}}}" if values is data else "{a} = ({b})"
    return write(template if np.ndim(values) else "{a} = {b}", a=symbol, b=join(", ", shown))
