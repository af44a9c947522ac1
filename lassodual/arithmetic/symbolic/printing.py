"""Print expressions and conditions as a person would write them."""

from typing import Any

from lassodual.arithmetic.primitives import Condition
from lassodual.arithmetic.symbolic.expression import Expression, Symbol, uniform, varies
from lassodual.arithmetic.symbolic.folding import listed
from lassodual.arithmetic.symbolic.formulas import formula
from lassodual.arithmetic.symbolic.layout import running_index
from lassodual.arithmetic.symbolic.text import Text, fields, fill, join

SIGNS = {"<=": "≤", ">=": "≥", "==": "="}
STRICT = {" ≤ ": " < ", " ≥ ": " > ", " ⪰ ": " ≻ ", " ⪯ ": " ≺ ", " ∈ ": ' ∈ "int "'}


def write(template: str, **parts: Any) -> Text:
    """A template whose fields are text, expressions or lists of conditions."""
    return fill(template, **{field: show(parts[field]) for field in fields(template)})


def prose(template: str, **parts: Any) -> Text:
    """A sentence, with its mathematics between dollar signs."""
    pieces = [Text(piece, piece.replace("′", "$'$")) for piece in template.split("$")]
    for k in range(1, len(pieces), 2):
        plain, latex = write(pieces[k].plain, **parts)
        pieces[k] = Text(plain, f"${latex.strip()}$")
    return join("", pieces)


def show(part: Any, index: str = "") -> Text:
    """With an `index`, a vector is printed as that entry of it."""
    if isinstance(part, Text):
        return part
    if isinstance(part, list):
        return join(",  ", tidied(part))
    return part.name if isinstance(part, Symbol) else formula(part, index)


def _in_a_cone(condition: Condition) -> Text | None:
    if outside := condition.left.call("outside"):
        cone, *parts = outside.args
        return fill("({a}) ∈ {K}", a=join(", ", [*map(show, parts)]), K=cone.name)
    if not (least := condition.right.call("least_eigenvalue")):
        return None
    (matrix,) = least.args
    more = Expression(tuple(term for term in matrix.terms if term[1] > 0))
    return write("{a} ⪰ {b}" if varies(more) else "{b} ⪯ {a}", a=more, b=more - matrix)


def _compared(left: Expression, relation: str, right: Expression) -> Text:
    template = f"{{a}} {SIGNS[relation]} {{b}}"
    if left.vector and (index := running_index(left)):
        return fill(f'{template}" for all "{index}', a=show(left, index), b=show(right, index))
    return write(template, a=left, b=uniform(right) or right)


def stated(condition: Condition) -> Text:
    """With its sides as they are, but a constant one last."""
    left, right = condition.left, condition.right
    if cone := _in_a_cone(condition):
        return cone
    if varies(left) or not varies(right):
        return _compared(left, condition.relation, right)
    return _compared(right, condition.relation.replace("<", ">"), left)


def strictly(conditions: Text) -> Text:
    """The same inequalities made strict."""
    for weak, strict in STRICT.items():
        old, new = fill(weak), fill(strict)
        pairs = zip(conditions, old, new, strict=True)
        conditions = Text(*(text.replace(before, after) for text, before, after in pairs))
    return conditions


def tidied(conditions: list[Condition]) -> list[Text]:
    """The variable side comes first and without a minus sign; two bounds on it make a chain."""
    sides: dict[Any, dict[str, Expression]] = {}
    for condition in conditions:
        if cone := _in_a_cone(condition):
            sides[cone, 0] = {}
            continue
        if not varies(condition) and condition.relation != "abs<=":
            sides[stated(condition), 0] = {}
            continue
        v, bound, relation = condition.left, condition.right, str(condition.relation)
        if relation == "<=" and not varies(v):
            v, bound, relation = bound, v, ">="
        if not bound.terms and relation != "abs<=" and varies(v):
            fixed = Expression(tuple(term for term in v.terms if not varies(term[0])))
            turned = fixed if (v - fixed).negative else -fixed
            if not turned.negative or (uniform(fixed) or fixed).number is not None:
                v, bound = v - fixed, -fixed
        if (
            not bound.terms
            and relation != "abs<="
            and len(v.terms) == 2
            and v.terms[0][1] * v.terms[1][1] < 0
        ):
            first, second = sorted(
                (Expression((t,)) for t in v.terms), key=lambda t: bool(uniform(t))
            )
            v, bound = first, -second
        share, v = v.factored()
        if share < 0:
            relation = {"<=": ">=", ">=": "<="}.get(relation, relation)
        bound = bound / (abs(share) if relation == "abs<=" else share)
        chains = relation in ("<=", ">=") and relation not in sides.get((v, 0), {})
        sides.setdefault((v, 0 if chains else 1 + len(sides)), {})[relation] = bound
    return listed([_bounded(v, bounds) if bounds else v for (v, _), bounds in sides.items()])


def _bounded(v: Expression, bounds: dict[str, Expression]) -> Text:
    bounds = {relation: uniform(bound) or bound for relation, bound in bounds.items()}
    if len(bounds) == 2:
        return write("{a} ≤ {v} ≤ {b}", a=bounds[">="], v=v, b=bounds["<="])
    ((relation, bound),) = bounds.items()
    if relation == "abs<=":
        entrywise = bound.vector or not v.vector
        return write("|{v}| ≤ {b}" if entrywise else "‖{v}‖∞ ≤ {b}", v=v, b=bound)
    return _compared(v, relation, bound)


def restricted(value: Expression, conditions: list[Condition], beyond: str = "+∞") -> Text:
    """A function's value, with its domain where that is not everything."""
    if not conditions:
        return show(value)
    return write('{a}  "if "{b},  "else "' + beyond, a=value, b=conditions)
