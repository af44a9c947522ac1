"""Print an expression, with as few brackets as leave it unambiguous."""

import math
from fractions import Fraction
from functools import reduce
from typing import Any

from lassodual.arithmetic.symbolic import matrices as m
from lassodual.arithmetic.symbolic.expression import (
    Atom,
    Call,
    Expression,
    Symbol,
    call,
    expression,
)
from lassodual.arithmetic.symbolic.folding import fold
from lassodual.arithmetic.symbolic.layout import running_index, summed, tightness, untaken
from lassodual.arithmetic.symbolic.restyling import restyled
from lassodual.arithmetic.symbolic.templates import (
    ENTRYWISE,
    OPERATOR,
    PRODUCT,
    SUM,
    TEMPLATES,
    TIGHT,
    WHOLE,
    Key,
    beside,
    norm,
    quotient,
)
from lassodual.arithmetic.symbolic.text import Text, fill, join, number, raised, subscript, word


def formula(part: Expression, index: str = "", binding: int = SUM) -> Text:
    """With an `index`, a vector is printed as that entry of it."""
    if (index, binding) not in part.printed:
        part.printed[index, binding] = _sum(part, index, binding)
    return part.printed[index, binding]


def _sum(part: Expression, index: str, binding: int) -> Text:
    if isinstance(part.atom, Symbol):
        return _atom(part.atom, index)
    if not part.terms:
        return number(0)
    common, rest = part.factored() if part.vector and part.terms[1:] else (Fraction(1), part)
    if abs(common) != 1 and None not in dict(part.terms):
        text = _times(abs(common), formula(rest, index, TIGHT))
        text = text if common > 0 else fill("−{a}", a=text)
        return fill("({a})", a=text) if binding > (PRODUCT if common > 0 else SUM) else text
    part = restyled(part, bool(index))
    texts = [_term(term, index) for term in part.terms]
    signs = [share > 0 for _, share in part.terms]
    pieces = [(signs[k], run.summed()) for k, run in fold(texts, signs)]
    # Lead with a positive term, where there is one.
    plus, first = pieces.pop(next((k for k, (plus, _) in enumerate(pieces) if plus), 0))
    others = [fill(" + {a}" if plus else " − {a}", a=text) for plus, text in pieces]
    text = join("", [first if plus else fill("−{a}", a=first), *others])
    return fill("({a})", a=text) if tightness(part, index) < binding else text


def _term(term: tuple[Atom, Fraction], index: str) -> Text:
    atom, size = term[0], abs(term[1])
    if atom is None:
        return number(size)
    if isinstance(atom, Call) and atom.primitive == "divide":
        top, bottom = atom.args
        if top.call("ones"):
            return _scaled(size, Call("scaled", (expression(atom),), atom.shape), index)
        if size.numerator == 1 and size.denominator < 10:
            size, bottom = Fraction(1), bottom * size.denominator
        return _times(size, _quotient(top, bottom, index))
    if isinstance(atom, Call) and atom.primitive == "scaled":
        return _scaled(size, atom, index)
    return _times(size, _atom(atom, index))


def _times(size: Fraction, body: Text) -> Text:
    if size == 1:
        return body
    factor = number(size)
    if "/" in factor.plain:
        factor = Text(f"({factor.plain})", factor.latex)
    if "e" in factor.plain:
        return fill("{a}·{b}", a=factor, b=body)
    return beside(factor, body)


def _quotient(top: Expression, bottom: Expression, index: str) -> Text:
    bracketed = formula(top, index, PRODUCT), formula(bottom, index, TIGHT)
    return quotient(*bracketed, formula(top, index), formula(bottom, index))


def _scaled(size: Fraction, atom: Call, index: str) -> Text:
    body, powers = atom.args[0], list(zip(atom.args[1::2], atom.args[2::2], strict=True))
    top = [(factor, power) for factor, power in powers if power > 0]
    bottom = [(factor, -power) for factor, power in powers if power < 0]
    if ratio := body.call("divide"):
        body = m.ONE if ratio.args[0].call("ones") else ratio.args[0]
        bottom.append((ratio.args[1], 1))
    top += [(body, 1)] * (body != m.ONE)

    def product(whole: int | Fraction, factors: list[Any], last: int) -> Text:
        texts = []
        for k, (factor, power) in enumerate(factors, 1):
            text = formula(factor, index, last if k == len(factors) and power == 1 else TIGHT)
            texts.append(text if power == 1 else raised(text, number(power)))
        return _times(Fraction(whole), reduce(beside, texts)) if texts else number(whole)

    if not bottom:
        return product(size, top, PRODUCT)
    above, below = (size, 1) if size.denominator > 99 else size.as_integer_ratio()
    alone = [above == 1 and len(top) == 1, below == 1 and len(bottom) == 1]
    under = product(below, bottom, SUM if alone[1] else PRODUCT)
    return quotient(
        product(above, top, PRODUCT),
        product(1, bottom, TIGHT) if alone[1] else fill("({a})", a=under),
        product(above, top, SUM if alone[0] else PRODUCT),
        under,
    )


def _over_entries(operator: Text, v: Expression) -> Text:
    """A sum or a maximum. If it runs over one set of indices, that goes under the operator."""
    sets: set[Symbol | None] = set()
    whole, index = untaken(v, sets), running_index(v) or "ijkt"[: len(v.shape)]
    if len(sets) != 1 or (chosen := sets.pop()) is None:
        return fill("{a} {b}", a=subscript(operator, index), b=formula(v, index, OPERATOR))
    over = fill(index + "∈{chosen}", chosen=chosen.name)
    operator = Text(f"{operator.plain}_({over.plain})", f"{operator.latex}_{{{over.latex}}}")
    return fill("{a} {b}", a=operator, b=formula(whole, index, OPERATOR))


def _indexed(v: Expression) -> Text:
    """As it stands before an index."""
    return fill("({a})", a=formula(v)) if v.call("transpose") else formula(v, "", TIGHT)


def _part(arg: Any, index: str, binding: int = SUM) -> Text:
    if isinstance(arg, Expression):
        return formula(arg, index, binding)
    return arg.name if hasattr(arg, "name") else number(arg)


def _atom(atom: Symbol | Call, index: str) -> Text:
    index = index if atom.shape else ""
    if isinstance(atom, Symbol):
        return subscript(atom.name, index) if index else atom.name
    if index not in atom.printed:
        atom.printed[index] = _call(atom, index)
    return atom.printed[index]


def _call(atom: Call, index: str) -> Text:
    match atom.primitive, atom.args:
        case "group_norms", (v, groups):
            return fill("‖{a}[{G}ₖ]‖₂", a=formula(v, "", TIGHT), G=groups.name)
        case "in_each_row" | "in_each_column", (v, _) if index:
            return formula(v, index[-1 if atom.primitive == "in_each_row" else 0], TIGHT)
        case "log_sum_exp", (v, _) if index and v.shape[1:]:
            return fill("log(Σⱼ exp({a}))", a=formula(v, index + "j"))
        case "row_sums", (v, _) if v.shape[1:] and not index:
            return fill("{a}·𝟏", a=formula(v, "", TIGHT))
        case "axis_norms", (v, order, axis, *_) if index:
            line = Key(("i", WHOLE)[:: 1 if axis else -1]).of(_indexed(v))
            return norm(line, order)
        case "outer", (a, b) if len(index) == 2 and (a.call("ones") or b.call("ones")):
            return formula(*((b, index[1]) if a.call("ones") else (a, index[0])), TIGHT)
        case "transpose", (v,) if index:
            return formula(v, index[::-1], TIGHT)
    if index and atom.primitive not in ENTRYWISE:
        whole = _atom(atom, "")
        return subscript(whole if atom.primitive == "take" else fill("({a})", a=whole), index)
    if atom.primitive in TEMPLATES:
        template = TEMPLATES[atom.primitive]
        loose = zip("abc", atom.args, strict=False)
        parts = {field: _part(arg, index) for field, arg in loose if not isinstance(arg, tuple)}
        held = {f.upper(): _part(a, index, TIGHT) for f, a in zip(parts, atom.args, strict=False)}
        return fill(template, **parts, **held)
    return _entrywise(atom, index) if atom.primitive in ENTRYWISE else _whole(atom)


def _entrywise(atom: Call, index: str) -> Text:
    match atom.primitive, atom.args:
        case "multiply", (a, b) if a.vector and not index:
            left, right = (
                formula(v, "", TIGHT if v.call("matmul", "matvec", "outer", "scaled") else loosest)
                for v, loosest in ((a, PRODUCT), (b, OPERATOR))
            )
            return fill("{a}∘{b}", a=left, b=right)
        case "multiply", (a, b):
            return beside(formula(a, index, PRODUCT), formula(b, index, OPERATOR))
        case "xlogx" | "xlog_ratio", (v, *below):
            inside = formula(m.over(v, below[0]) if below else v, index)
            template = "{a}∘log({b})" if v.vector and not index else "{a} log({b})"
            return fill(template, a=formula(v, index, PRODUCT), b=inside)
        case "power", (v, exponent) if exponent == 0.5:
            under = formula(v, index).latex
            return Text(f"√{formula(v, index, TIGHT).plain}", rf"\sqrt{{{under}}}")
    v, exponent = atom.args
    return raised(formula(v, index, TIGHT), number(exponent))


def _dot(a: Expression, b: Expression) -> Text:
    if a.call("ones") and (inner := b.call("abs", "square")):
        v = inner.args[0]
        return _whole(Call("norm", (v, 1), ()) if b.call("abs") else Call("sum_squares", (v,), ()))
    if summed(a, b):
        return _over_entries(fill("Σ"), m.times(a, b))
    if a.call("identity"):
        return fill("tr({a})", a=formula(b))
    if len(a.shape) > 1:
        if a.call("ones"):
            return _over_entries(fill("Σ"), b)
        if flipped := b.call("transpose"):
            b = flipped.args[0]
        elif not any(isinstance(v.atom, Symbol) and v.atom.symmetric for v in (a, b)):
            return fill("⟨{a}, {b}⟩", a=formula(a), b=formula(b))
        factors = (formula(v, "", PRODUCT if v.call("matmul") else TIGHT) for v in (a, b))
        return fill("tr({a})", a=beside(*factors))
    if tightness(a, "") < TIGHT and isinstance(b.atom, Symbol):
        a, b = b, a
    right = formula(b, "", PRODUCT if b.call("matmul") else TIGHT)
    return fill("{a}ᵀ{b}", a=formula(a, "", TIGHT), b=right)


def _whole(atom: Call) -> Text:
    """A primitive that does not work entry by entry."""
    match atom.primitive, atom.args:
        case "sum" | "max" | "min", (v,):
            return _over_entries(fill("Σ" if atom.primitive == "sum" else atom.primitive), v)
        case "dot", (a, b):
            return _dot(a, b)
        case "matmul" | "matvec", factors:
            return reduce(beside, (_part(each, "", TIGHT) for each in factors))
        case "ones", (shape,):
            return fill("𝟏𝟏ᵀ" if len(shape) == 2 else "𝟏")
        case "identity", _:
            return fill("I")
        case "unit", (_, position, letter):
            return subscript(letter, str(position))
        case "entries", (v, key):
            return key.of(_indexed(v))
        case "blocks", (layout, *parts):
            return layout.of([*map(formula, parts)])
        case "sum_squares", (v,) if running_index(v):
            return _over_entries(fill("Σ"), call("square", v))
        case "sum_squares", (v,):
            return fill("{a}²", a=norm(formula(v), "F" if v.shape[1:] else None))
        case "norm", (v, order):
            return norm(formula(v), "F" if v.shape[1:] and order == 2 else order)
        case "singular_norm" | "spectral_norm", (v, *_, order):
            matrix = fill("mat({a})" if len(v.shape) == 1 else "{a}", a=formula(v))
            return fill("‖{a}‖_op" if order == math.inf else "‖{a}‖_tr", a=matrix)
        case "axis_norms", (v, order, axis, *_):
            label = word("rownorms" if axis else "columnnorms")
            return fill("{f}({a}, {p})", f=label, a=formula(v), p=number(order))
        case "named", (operation, *args):
            label = operation.name
        case _:
            label, args = word(atom.primitive), list(atom.args)
    shown = [_part(arg, "") for arg in args if not isinstance(arg, tuple)]
    return fill("{f}({a})", f=label, a=join(", ", shown))
