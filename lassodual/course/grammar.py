"""Parse what a student types. It becomes a tree of mathematics, and is never run as Python."""

import json
from functools import lru_cache
from typing import Any

from lassodual.arithmetic.symbolic.text import GREEK, SUBSCRIPTS
from lassodual.course.indices import series, split
from lassodual.course.markup import asset
from lassodual.course.operations import FUNCTIONS
from lassodual.errors import InputError

# No step of a derivation comes near these: characters, and levels of the tree.
LONGEST, DEEPEST = 400, 60
SPELLED = {letter: word for word, letter in GREEK.items()}


def spellings(name: str) -> set[str]:
    """The ways to type a name: `λ₁` is also `lambda1` and `lambda_1`."""
    stem, digits = split(name)
    ends = (
        {digits.translate(SUBSCRIPTS), digits, f"_{digits}", f"_{{{digits}}}"} if digits else {""}
    )
    ascii_stem = "".join(SPELLED.get(letter, letter) for letter in stem).replace("′", "'")
    return {each + end for each in (stem, ascii_stem) for end in ends}


def meanings(names: frozenset[str]) -> dict[str, str]:
    """The name that each spelling stands for. The stem of numbered names is a name too."""
    names = names | series(names).keys()
    return {way: name for name in sorted(names) for way in spellings(name)} | {n: n for n in names}


@lru_cache(maxsize=32)
def parser(names: frozenset[str]) -> Any:
    """Each name is a word of the grammar, so that `Ax` is read as `A` times `x`."""
    from lark import Lark

    def rule(title: str, words: Any) -> str:
        quoted = [json.dumps(word, ensure_ascii=False) for word in sorted(words)]
        return (
            f"\n!{title}: " + " | ".join(quoted)
            if quoted
            else f"\n%declare NO_{title.upper()}\n{title}: NO_{title.upper()}"
        )

    known = meanings(names).keys()
    rules = rule("name", known) + rule("function", FUNCTIONS.keys() - known)
    rules += rule("euler", {"e"} - known) + rule("identity", {"I"} - known)
    return Lark(asset("grammar.lark") + rules, parser="lalr", lexer="basic")


def _depth(tree: Any) -> int:
    depths: dict[int, int] = {}
    for node in tree.iter_subtrees():
        depths[id(node)] = 1 + max((depths.get(id(child), 0) for child in node.children), default=0)
    return depths[id(tree)]


def _tree(text: str, names: frozenset[str]) -> Any:
    from lark import UnexpectedToken

    try:
        return parser(names).parse(text)
    except UnexpectedToken as error:
        # In `|a||b|` one bar closes and the next opens.
        if error.token != "||":
            raise
        at = error.token.start_pos
        return _tree(f"{text[:at]}| {text[at + 1 :]}", names)


def parse(text: str, names: frozenset[str] = frozenset()) -> Any:
    from lark import UnexpectedCharacters, UnexpectedToken

    if len(text) > LONGEST:
        raise InputError(
            f"That is longer than {LONGEST} characters, which is the most that is read."
        )
    try:
        tree = _tree(text, names)
    except UnexpectedCharacters as error:
        known = " Use only the names that are listed." if names else " Type a number."
        raise InputError(f"“{text[error.pos_in_stream :]}” cannot be read.{known}") from None
    except UnexpectedToken as error:
        if error.token.type == "$END":
            raise InputError(f"“{text}” is unfinished. Is a bracket or a bar still open?") from None
        raise InputError(f"“{text[error.token.start_pos :]}” cannot stand there.") from None
    if _depth(tree) > DEEPEST:
        raise InputError("That is nested too deeply to be read. Write it more simply.")
    return tree
