"""Letters for what the user did not name. The like parts of a loop share one, with an index."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import cvxpy as cp

from lassodual.arithmetic.symbolic.expression import Shape
from lassodual.arithmetic.symbolic.folding import SHORTEST_RUN
from lassodual.arithmetic.symbolic.text import GREEK, Text, fill, name, subscript, variant
from lassodual.errors import InputError

# For each role: the letters of scalars, of vectors, and of matrices.
LETTERS = {
    "variable": ("xtrs", "xwvs", "XYW"),
    "data": ("αβγδρστ", "bydachfkm", "ABCDFGHMNR"),
    "cost": ("αβγδρστ", "cdahfkm", "CABDFGHMNR"),
    "form": ("q", "q", "QPR"),
    "differences": ("D", "D", "D"),
    "selection": ("S", "S", "SRTE"),
    "split": ("zsrw", "zsrw", "ZYW"),
    "<=": ("λμηκω", "λμηκω", "ΛΓΩΘ"),
    "==": ("νθζχ", "νθζχ", "NΦΨ"),
    "residual": ("pquv", "pquv", "PUV"),
    "link": ("uvqp", "uvqp", "UVP"),
}


class Member(NamedTuple):
    """The `position`-th of some constraints, or terms of a sum, that differ only in their data."""

    group: object
    position: int


def written(given: str) -> Text:
    """A user's name. What LaTeX cannot set is given there by its code."""
    if found := re.fullmatch(r"([A-Za-z]+|[α-ω])_?([0-9]+)", given):
        letters, digits = found.groups()
        if len(letters) == 1 or letters in GREEK:
            base = name(letters)
            return Text(base.plain + given[len(letters) :], subscript(base, digits).latex)
    try:
        text = name(given)
    except InputError:
        shown = repr(given)[1:-1] if given.strip() else repr(given)
        text = Text(shown, name(ascii(given)).latex)
    # Bare, a name such as "a-b" or "unit cost" would read as a formula.
    return fill("({a})", a=text) if re.search(r"\S[-+=<>/ ]", text.plain) else text


def given_name(leaf: Any) -> str | None:
    if isinstance(leaf, cp.Constant):
        return leaf._name  # `name()` falls back on printing the value.
    return None if leaf.name() in (f"var{leaf.id}", f"param{leaf.id}") else str(leaf.name())


def leaves(node: Any) -> Iterator[Any]:
    if not node.args:
        yield node
    for arg in node.args:
        yield from leaves(arg)


def _outline(node: Any) -> object:
    if node.args:
        return type(node), node.shape, getattr(node, "p_used", None), *map(_outline, node.args)
    return type(node), node.shape, re.sub("[0-9]+", "", given_name(node) or "")


def members(nodes: list[Any]) -> list[Member | None]:
    """The place of each node among those with its outline, if there are enough of them."""
    alike = defaultdict(list)
    for k, node in enumerate(nodes if len(nodes) >= SHORTEST_RUN else []):
        alike[_outline(node)].append(k)
    found: list[Member | None] = [None] * len(nodes)
    for group in alike.values():
        key = object()
        for position, k in enumerate(group if len(group) >= SHORTEST_RUN else [], 1):
            found[k] = Member(key, position)
    return found


class Names:
    """No two things get the same name, and the user's come first."""

    def __init__(self, roots: list[Any]) -> None:
        self._counts: Counter[str] = Counter()
        self._shared: dict[object, Text] = {}
        self._asked: Counter[object] = Counter()
        named = (given_name(leaf) for root in roots for leaf in leaves(root))
        # A letter with an index is lost to us as well.
        self._users = {re.sub("_?[0-9]+$", "", written(each).plain) for each in named if each}

    def own(self, text: Text) -> Text:
        self._counts[text.plain] += 1
        return variant(text, self._counts[text.plain])

    def letter(self, letters: str) -> Text:
        """The first that is free, or else a variant of the first."""
        free = [each for each in letters if each not in self._users and not self._counts[each]]
        chosen = free[0] if free else letters[0]
        self._counts[chosen] = max(self._counts[chosen], chosen in self._users)
        return self.own(name(chosen))

    def fresh(self, role: str, shape: Shape, member: Member | None = None) -> Text:
        letters = LETTERS[role][min(len(shape), 2)]
        if member is None:
            return self.letter(letters)
        self._asked[member, letters] += 1
        slot = member.group, letters, self._asked[member, letters]
        if slot not in self._shared:
            self._shared[slot] = self.letter(letters)
        return subscript(self._shared[slot], str(member.position))
