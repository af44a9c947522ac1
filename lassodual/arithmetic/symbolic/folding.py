"""Abbreviate texts that differ only in a running index: ν₁A₁, ν₂A₂ and ν₃A₃ are νᵢAᵢ."""

import re
from typing import NamedTuple

from lassodual.arithmetic.symbolic.text import SUBSCRIPTS, SUPERSCRIPTS, Text, fill

# A shorter run is written out.
SHORTEST_RUN = 3
# An index is a subscript, the digits that end a name, or a whole number in square brackets.
_PLAIN = re.compile(r"([₀-₉]+|(?<=[^\W\d])[0-9]+|[0-9]+(?=[0-9:, ]*\]))")
_LATEX = re.compile(r"([0-9]+(?=[0-9:,]*\}))")
_DIGITS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")


class Run(NamedTuple):
    """`text` for each `letter` from `first` to `last`, or with no letter `text` alone.

    `end` is the last of the texts.
    """

    text: Text
    letter: str = ""
    first: int = 0
    last: int = 0
    end: Text = Text("", "")

    def listed(self) -> Text:
        span = f'  "for "{self.letter} = {self.first}, …, {self.last}'
        return fill("{a}" + span, a=self.text) if self.letter else self.text

    def summed(self) -> Text:
        if not self.letter:
            return self.text
        start = f"{self.letter}={self.first}"
        limits = start.translate(SUBSCRIPTS) + str(self.last).translate(SUPERSCRIPTS)
        sigma = Text(f"Σ{limits}", rf"\sum_{{{start}}}^{{{self.last}}}")
        return fill("{a} {b}", a=sigma, b=self.text)


def stem(text: Text) -> str:
    """What is left without the indices."""
    return _PLAIN.sub("#", text.plain)


def _indices(text: Text) -> list[int]:
    found = _PLAIN.findall(text.plain) + _LATEX.findall(text.latex)
    return [int(each.translate(_DIGITS)) for each in found]


def _used(letter: str) -> str:
    return rf"{letter.translate(SUBSCRIPTS)}|\b{letter}\b"


def _general(members: list[Text], moving: list[int]) -> Run:
    text = members[0]
    letter = next((c for c in "ikt" if not re.search(_used(c), text.plain)), None)
    first = min(index for index, step in zip(_indices(text), moving, strict=True) if step)
    steps = iter(moving)

    def replaced(found: re.Match[str]) -> str:
        if not next(steps):
            return found[0]
        offset = int(found[0].translate(_DIGITS)) - first
        index = f"{letter}+{offset}" if offset else str(letter)
        bare = found.re is _LATEX or found.string[found.start() - 1] in "[ :"
        return index if bare else index.translate(SUBSCRIPTS)

    plain = re.sub("_(?=[ᵢₖₜ])", "", _PLAIN.sub(replaced, text.plain))
    general = Text(plain, _LATEX.sub(replaced, text.latex))
    return Run(general, letter or "", first, first + len(members) - 1, members[-1])


def fold(texts: list[Text], kinds: list[bool] | None = None) -> list[tuple[int, Run]]:
    """The runs, each with the position of its first text. Texts of two `kinds` share no run."""
    if len(texts) < SHORTEST_RUN:
        return [(k, Run(text)) for k, text in enumerate(texts)]
    # A run is its members' positions, and by how much each index grows from one to the next.
    runs: list[tuple[list[int], list[int]]] = []
    waiting: dict[object, list[tuple[list[int], list[int]]]] = {}
    indices = [_indices(text) for text in texts]
    for k, text in enumerate(texts):
        alike = waiting.setdefault(
            (stem(text), _LATEX.sub("#", text.latex), kinds and kinds[k]), []
        )
        for members, moving in reversed(alike):
            step = [new - old for new, old in zip(indices[k], indices[members[-1]], strict=True)]
            if step == moving or (not moving and set(step) in ({1}, {0, 1})):
                members.append(k)
                moving[:] = step
                break
        else:
            runs.append(([k], []))
            alike.append(runs[-1])
    found = []
    for members, moving in runs:
        run = _general([texts[k] for k in members], moving) if members[SHORTEST_RUN - 1 :] else None
        found += (
            [(members[0], run)] if run and run.letter else [(k, Run(texts[k])) for k in members]
        )
    return sorted(found)


def listed(texts: list[Text]) -> list[Text]:
    return [run.listed() for _, run in fold(texts)]
