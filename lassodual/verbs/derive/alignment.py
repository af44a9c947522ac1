"""Set the lines of a step in LaTeX: aligned, and broken where they are wider than the page."""

import re
from collections.abc import Sequence

from lassodual.arithmetic.symbolic.text import Text

# The room on a line, and the most that may stand left of the alignment, in average characters.
WIDTH, WIDEST_LEFT = 74, 34
_TOKEN = re.compile(r"\\text\{[^{}]*\}|\\[a-zA-Z]+|\\.|.")
_OPENING, _CLOSING = {"(", "[", r"\{", r"\langle"}, {")", "]", r"\}", r"\rangle"}
_HIDDEN = re.compile(r"[ _^{}]|\\([bB]igg?[lr]|math..|operatorname|t?frac|begin|end|left|right)")
_WIDE = {r"\quad": 2, r"\sum": 2.5, r"\iff": 4, r"\implies": 4}
_WIDE |= dict.fromkeys(["=", "+", "-", r"\le", r"\ge", r"\in", r"\succeq", r"\preceq"], 2.3)
_WIDE |= {rf"\{word}": 3.3 for word in ("min", "max", "exp", "log", "det", "sup")}
# A line breaks before one of these, and rather before the first.
_BREAKS = {r"\quad": 0, "=": 1, r"\le": 1, r"\ge": 1, "+": 2, "-": 2, ",": 2}


def _width(token: str) -> float:
    if token.startswith(r"\text{"):
        return 0.9 * len(token[6:-1])
    return 0 if _HIDDEN.fullmatch(token) else _WIDE.get(token, 1)


def _places(latex: str) -> list[tuple[int, float, int, str]]:
    """Where a line could break: the position, the width so far, the depth and the token there."""
    found, width, groups, depth = [], 0.0, 0, 0
    for match in _TOKEN.finditer(latex):
        token = match[0]
        groups += (token in ("{", r"\left")) - (token in ("}", r"\right"))
        depth += (token in _OPENING) - (token in _CLOSING)
        if token in _BREAKS and not groups and width:
            condition = latex.startswith(r"\quad \text{if", match.start())
            found.append((match.start() + (token == ","), width, depth - condition, token))
        width += _width(token) * (0.7 if groups and len(token) < 7 else 1)
    return [*found, (len(latex), width, 0, "")]


def _broken(latex: str, room: float) -> list[str]:
    *places, (_, width, _, _) = _places(latex)
    pieces, start, used = [], 0, 0.0
    while width - used > room:
        fitting = [place for place in places if 0.3 * room < place[1] - used <= room]
        fitting = fitting or [place for place in places if place[1] > used][:1]
        if not fitting:
            break
        end, used, _, _ = min(fitting, key=lambda p: (p[2], _BREAKS[p[3]], -p[1]))
        pieces.append(latex[start:end])
        start, used = end, used - 2  # For the indent.
        places = [place for place in places if place[0] > end]
    pieces.append(latex[start:])
    return pieces[:1] + [r"\quad{}" + piece.removeprefix(r"\quad") for piece in pieces[1:]]


def _split(latex: str) -> tuple[str, str]:
    """A label such as "subject to" stands on the left, as does a short left side of an equation."""
    if label := re.match(r"(\\text\{[^{}]*\})?\\quad ", latex):
        return label[0], latex[label.end() :]
    for end, width, depth, token in _places(latex):
        if depth <= 0 and token in ("=", r"\quad") and width <= WIDEST_LEFT:
            return (latex[:end], latex[end:]) if token == "=" else ("", latex)
    return "", latex


def aligned(lines: Sequence[Text]) -> str:
    """The rows of `aligned` or `align*`. Lines that have no common joint are set flush left."""
    rows = [_split(line.latex) for line in lines]
    joined = [bool(left) or rest.startswith("=") for left, rest in rows]
    if not all(joined) or len({rest.startswith("=") for _, rest in rows}) > 1 or len(rows) == 1:
        rows = [("", line.latex) for line in lines]
    room = WIDTH - max(_places(left)[-1][1] for left, _ in rows)
    between = " \\\\\n"
    return between.join(f"{left} &" + f"{between} &".join(_broken(t, room)) for left, t in rows)
