"""Mark one typed step of a derivation, by trying it on the question's cases."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lassodual.course.evaluation import evaluate
from lassodual.course.grammar import meanings, parse
from lassodual.course.indices import series
from lassodual.course.operations import Quantity
from lassodual.errors import InputError

# Two values are equal within this share of the larger, or of 1.
RTOL = 1e-6


@dataclass(frozen=True)
class Marking:
    """`correct` is `None` if the text cannot be read. A wrong step has a `counterexample`."""

    correct: bool | None
    message: str = ""
    counterexample: dict[str, Any] = field(default_factory=dict)


def _without_left(question: Any, text: str) -> str:
    """A student may repeat what stands before the box, as in `z = y − p` or `L = …`."""
    left, equals, rest = text.partition("=")
    written, ours = "".join(left.split()), "".join(question.left.plain.rstrip("= ").split())
    repeats = ours and written.split("(")[0].replace("^", "") == ours.split("(")[0]
    return rest if equals and repeats else text


def _condition(found: Quantity | bool) -> bool:
    """`0 if …, else ∞` states the condition under which it is finite."""
    if isinstance(found, bool):
        return found
    if found.ndim or not (found.data == 0 or np.isinf(found.data)):
        raise InputError("This step asks for a condition, with =, <= or >= in it.")
    return bool(found.data == 0)


def _value(found: Quantity | bool, expected: Any, role: str) -> Any:
    wanted = Quantity(expected)
    if isinstance(found, bool):
        raise InputError(f"This step asks for a formula for {wanted}, not for a condition.")
    if (found.ndim, wanted.ndim) == (2, 1) and found.data.size == np.size(expected):
        # A model stacks a matrix by column.
        return found.data.ravel(order="F")
    # On either side, one number may stand for a point that repeats it, as in x = 0.
    repeated = not found.ndim or (not wanted.ndim and role in ("minimiser", "way back"))
    if not repeated and np.shape(found.data) != np.shape(expected):
        advice = "" if wanted.ndim else " Write <a, b> for an inner product, or use sum(…)."
        raise InputError(f"That is {found}, and this step asks for {wanted}.{advice}")
    return found.data[()] if isinstance(found.data, np.ndarray) else found.data


def _equal(given: Any, expected: Any) -> bool:
    size = np.abs(expected).max(initial=1.0, where=np.isfinite(expected))
    return bool(np.isclose(given, expected, rtol=0, atol=RTOL * size).all())


def _first_mistake(question: Any, tree: Any) -> tuple[Any, str, dict[str, Any]] | None:
    for case in question.cases:
        found = evaluate(tree, case.values, np.shape(case.expected))
        if question.is_condition:
            if (holds := _condition(found)) != case.expected:
                yours, right = ("holds", "does not") if holds else ("fails", "holds")
                return (
                    case,
                    f"On these numbers your condition {yours}, and the right one {right}.",
                    {},
                )
        elif not _equal(given := _value(found, case.expected, question.role), case.expected):
            values = {"yours": "undefined" if np.isnan(given).any() else given}
            return case, "On these numbers it differs.", values | {"the right value": case.expected}
    return None


def _divides_then_multiplies(product: Any) -> bool:
    parts = product.children
    following = (after for sign, after in zip(parts, parts[2:], strict=False) if sign == "/")
    return any(getattr(after, "data", "") == "name" for after in following)


def _require_markable(question: Any, tree: Any, typed: set[str]) -> None:
    if foreign := sorted(typed - question.symbols.keys() - series(question.symbols).keys()):
        raise InputError(f"The answer to this step must not depend on {foreign[0]}.")
    strict = any(node.data in ("less", "more") for node in tree.iter_subtrees())
    if strict and tree.data in ("each", "both") and not {"<", ">"} & {*question.answer.plain}:
        raise InputError("Write <= or >=. Trying numbers cannot tell whether a bound is strict.")


def mark(question: Any, text: str, names: frozenset[str]) -> Marking:
    """A step is right if it agrees with every case, which is evidence and no proof.

    `names` are those of the whole derivation.
    """
    try:
        tree = parse(_without_left(question, text), names)
        typed = {meanings(names)[node.children[0]] for node in tree.find_data("name")}
        _require_markable(question, tree, typed)
        mistake = _first_mistake(question, tree)
    except InputError as error:
        return Marking(None, str(error))
    if mistake is None:
        return Marking(True)
    case, message, values = mistake
    used = [name for name in question.symbols if name in typed or name in question.answer.plain]
    if any(map(_divides_then_multiplies, tree.find_data("product"))):
        message += " Note that a/2b is read as (a/2)·b."
    return Marking(False, message, {name: case.values[name] for name in used} | values)


def can_be_asked(question: Any, names: frozenset[str]) -> bool:
    """Whether it has cases that can show a mistake, and its own answer passes as it is written."""
    outcomes = {bool(case.expected) if question.is_condition else None for case in question.cases}
    telling = outcomes in ({None}, {True, False})
    return telling and bool(mark(question, question.answer.plain, names).correct)
