"""How each primitive is written, and how tightly it holds together."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lassodual.arithmetic.symbolic.text import Text, fill, join, number, subscript

# A looser piece is bracketed inside a tighter one. What is not listed is tight.
SUM, OPERATOR, PRODUCT, TIGHT = range(4)
BINDING = dict.fromkeys(["sum", "max", "min", "divide", "xlogx", "xlog_ratio"], OPERATOR)
BINDING |= dict.fromkeys(["multiply", "matvec", "square", "sum_squares", "power"], PRODUCT)
BINDING |= dict.fromkeys(["quadratic", "inverse_quadratic", "exp", "softplus", "ln"], PRODUCT)
BINDING |= dict.fromkeys(["scaled", "dot", "matmul", "outer", "logdet"], PRODUCT)
# `a`, `b` and `c` are the arguments, and in capitals they are bracketed unless they are tight.
ENTRYWISE_TEMPLATES = {
    "abs": "|{a}|",
    "pos": "({a})₊",
    "sign": "sign({a})",
    "square": "{A}²",
    "exp": "exp({a})",
    "ln": "log({a})",
    "softplus": "log(1 + exp({a}))",
    "maximum": "max({a}, {b})",
    "huber": "huber_{b}({a})",
    "minimum": "min({a}, {b})",
    "huber_loss": "huber({a}, {b})",
}
ENTRYWISE = {*ENTRYWISE_TEMPLATES, "multiply", "divide", "scaled", "xlogx", "xlog_ratio", "power"}
TEMPLATES = ENTRYWISE_TEMPLATES | {
    "inner": "⟨{a}, {b}⟩",
    "take": "{A}[{b}]",
    "support": "max{{⟨{c}, t⟩ : {a}t ≤ {b}}}",
    "quadratic": "⟨{b}, {a}{B}⟩",
    "inverse_quadratic": "⟨{b}, {a}⁻¹{B}⟩",
    "geo_mean": '"geomean"({a}, {b})',
    "sum_largest": '"sum of the "{b}" largest of "{A}',
    "log_det": "log det(mat({a}))",
    "lambda_max": "λmax(mat({a}))",
    "sorted_sum": '⟨{b}, "sort"({a})⟩',
    "sorted_ratio": 'max("cumsum"("sort"({a}))/"cumsum"({b}))',
    "sorted_excess": '‖("isotonic"("sort"({a}) − {C}{b}))₊‖²',
    "row_sums": '"rowsum"({a})',
    "log_sum_exp": '"logsumexp"({a})',
    "outer": "{A}{B}ᵀ",
    "in_each_row": "𝟏{A}ᵀ",
    "in_each_column": "({A}𝟏ᵀ)",
    "column_sums": "{A}ᵀ𝟏",
    "softmax": '"softmax"({a})',
    "transpose": "{A}ᵀ",
    "diag": "diag({a})",
    "inverse": "{A}⁻¹",
    "pseudoinverse": "{A}⁺",
    "logdet": "log det({a})",
    "largest_eigenvalue": "λmax({a})",
    "least_eigenvalue": "λmin({a})",
}


# What a legend says where the primitive is used.
NOTES = {
    "huber": "$huber_δ(t)$ is $½t²$ up to $|t| = δ$, and $δ|t| − ½δ²$ beyond.",
    "huber_loss": "$huber(t, M)$ is $t²$ up to $|t| = M$, and $2M|t| − M²$ beyond.",
    "sorted_sum": '$"sort"$ puts the largest entry first.',
    "sorted_ratio": '$"cumsum"$ gives the sums of the first entries.',
    "sorted_excess": '$"isotonic"$ gives the nearest vector whose entries never rise.',
    "softmax": '$"softmax"$ divides each row of exponentials by its sum.',
    "pseudoinverse": "A raised plus marks the pseudoinverse.",
}


def beside(a: Text, b: Text) -> Text:
    """A product without a sign. A word such as `exp`, or a long name, gets a space."""
    if b.plain[0].isascii() and b.plain[0].isdigit():
        return fill("{a}·{b}", a=a, b=b)
    named = (a.latex.endswith("}}") and a.plain[-2:].isalpha()) or b.latex.startswith(r"{\mathit")
    if named:
        return Text(f"{a.plain} {b.plain}", rf"{a.latex}\,{b.latex}")
    words = (a.plain[-2:], b.plain[:2], a.plain[-1] + b.plain[0])
    spaced = any(len(w) == 2 and w.isascii() and w.isalpha() and w.islower() for w in words)
    return fill("{a} {b}" if spaced else "{a}{b}", a=a, b=b)


def quotient(top: Text, bottom: Text, bare_top: Text, bare_bottom: Text) -> Text:
    """A slash needs brackets that a fraction's bar does not."""
    return Text(f"{top.plain}/{bottom.plain}", rf"\frac{{{bare_top.latex}}}{{{bare_bottom.latex}}}")


def norm(v: Text, order: Any) -> Text:
    if order == math.inf:
        return fill("‖{v}‖∞", v=v)
    if order in (None, "F"):
        return fill("‖{v}‖_F" if order else "‖{v}‖", v=v)
    bars, digits = fill("‖{v}‖", v=v), number(order)
    if digits.plain.isascii() and digits.plain.isdigit():
        return subscript(bars, digits.plain)
    return Text(f"{bars.plain}_({digits.plain})", f"{bars.latex}_{{{digits.latex}}}")


WHOLE = (None, None, None)


@dataclass(frozen=True)
class Key:
    """Some entries of an array: for each axis a position, or a slice's start, stop and step.

    For each axis, `selectors` holds the unit vector or the matrix that picks them.
    """

    axes: tuple[Any, ...]
    selectors: tuple[Any, ...] = field(default=(), compare=False)

    @property
    def index(self) -> tuple[Any, ...]:
        return tuple(slice(*axis) if isinstance(axis, tuple) else axis for axis in self.axes)

    def of(self, whole: Text) -> Text:
        if len(self.axes) == 1 and isinstance(self.axes[0], int):
            return subscript(whole, str(self.axes[0]))
        parts = [
            ":".join("" if end is None else str(end) for end in axis[: 2 + (axis[2] is not None)])
            if isinstance(axis, tuple)
            else str(axis)
            for axis in self.axes
        ]
        base = f"{{{whole.latex}}}" if "_" in whole.latex else whole.latex
        return Text(f"{whole.plain}[{', '.join(parts)}]", f"{base}_{{{','.join(parts)}}}")


class Layout(NamedTuple):
    """Where the blocks of a vector or a matrix lie. `rows` counts the blocks in each row."""

    shape: tuple[int, ...]
    keys: tuple[Key, ...]
    rows: tuple[int, ...]
    name: Text | None = None

    def of(self, parts: list[Text]) -> Text:
        if self.name is not None:
            return self.name
        if len(self.shape) == 1:
            return fill("({a})", a=join(", ", parts))
        blocks = iter(parts)
        rows = [[next(blocks) for _ in range(count)] for count in self.rows]
        plain = "; ".join(", ".join(block.plain for block in row) for row in rows)
        latex = r" \\ ".join(" & ".join(f"{{{block.latex}}}" for block in row) for row in rows)
        columns = "c" * max(self.rows)
        return Text(f"[{plain}]", rf"\left[\begin{{array}}{{{columns}}}{latex}\end{{array}}\right]")
