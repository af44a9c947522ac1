"""Mathematics in two scripts at once: Unicode for a terminal, and LaTeX."""

import math
import re
import string
import unicodedata
from fractions import Fraction
from functools import cache, lru_cache
from typing import NamedTuple

from lassodual.errors import InputError

GREEK = dict(
    zip(
        "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma "  # noqa: SIM905
        "tau upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega "
        "epsilon phi".split(),
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩϵϕ",
        strict=True,
    )
)
SUBSCRIPTS = str.maketrans("0123456789ijkt+-=", "₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₜ₊₋₌")
SUPERSCRIPTS = str.maketrans("0123456789()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾")
FRACTIONS = {Fraction(1, 2): "½", Fraction(1, 3): "⅓", Fraction(1, 4): "¼", Fraction(3, 4): "¾"}
# A number that has no short decimal is shown as a fraction if its denominator is at most this.
# A coefficient of a formula is exact, so it may have a larger one.
LARGEST_DENOMINATOR, LARGEST_EXACT = 99, 10**6
DIGITS = 6

# fmt: off
MACROS = {
    "‖∞": r"\|_\infty ", "‖": r"\|", "⟨": r"\langle ", "⟩": r"\rangle ", "≤": r"\le ",
    "≥": r"\ge ", "≠": r"\ne ", "∈": r"\in ", "∂": r"\partial ", "∇": r"\nabla ", "− ": "- ",
    "∞": r"\infty ", "∘": r"\circ ", "·": r"\cdot ", "×": r"\times ", "Σ": r"\sum ", "…": r"\dots ",
    "⇔": r"\iff ", "ᵀ": r"^\top ", "²": "^2", "⁻¹": "^{-1}", "₀": "_0", "₁": "_1", "₂": "_2",
    "ⱼ": "_j", "ₖ": "_k", "₊": "_{+}", "′": "'", "*": r"^\ast ", "{": r"\{", "}": r"\}",
    "  ": r"\quad ",
    "−": "{-}", "⪰": r"\succeq ", "⪯": r"\preceq ", "≻": r"\succ ", "≺": r"\prec ", "⁺": "^{+}",
    "λmax": r"\lambda_{\max}", "λmin": r"\lambda_{\min}", "𝟏": r"\mathbf{1}",
    "½": r"\tfrac{1}{2}", "δ": r"\delta ",
    "_tr": r"_{\mathrm{tr}}", "_op": r"_{\mathrm{op}}",
    **{word: rf"\{word} " for word in ("min", "max", "exp", "log", "det", "sup")},
    **{word: rf"\operatorname{{{word}}}" for word in ("sign", "huber", "mat", "tr", "diag")},
}
# fmt: on
_TOKEN = re.compile("|".join(['"[^"]*"', *map(re.escape, MACROS), "."]))
OPENING, CLOSING, BARS = set("([{⟨"), set(")]}⟩"), {"|": "|", "‖": "‖", "‖∞": "‖"}
# Brackets round these are set larger. Unlike \left and \right, a line may break between them.
SIZES = {r"\begin": r"\Bigg", r"\frac": r"\bigg", r"\sum": r"\Big", r"\sqrt": r"\big"}
_ESCAPES = {
    **{character: "\\" + character for character in "#$%&_{} "},
    **{character: f"{{{character}}}" for character in "<>[]"},
    **{letter: rf"\{name} " for name, letter in GREEK.items()},
    **{"\\": r"\backslash ", "~": r"{\sim}", "^": r"{\wedge}", "*": r"{\ast}", "`": r"\grave{}"},
    **{"'": r"{\prime}", "′": r"{\prime}", "-": r"\text{-}", "ß": r"\text{ß}"},
    **{digit.translate(SUBSCRIPTS): f"{{}}_{digit}" for digit in string.digits},
}


class Text(NamedTuple):
    plain: str
    latex: str


# A loop prints the same few pieces many times over.
@lru_cache(4096)
def fill(template: str, **parts: Text) -> Text:
    """A template in Unicode, with its `{fields}` filled and its "quoted words" set as text.

    Only the template is translated, so nothing in a part is ever read as markup.
    """
    plain, latex, opened = "", [], [("", 0)]
    for token, field in _tokens(template):
        if field:
            plain += parts[field].plain
            latex.append(parts[field].latex)
            continue
        plain += token.strip('"').replace("𝟏", "1")
        latex.append(rf"\text{{{token[1:-1]}}}" if token[0] == '"' else MACROS.get(token, token))
        if (token in CLOSING and opened[1:]) or BARS.get(token) == opened[-1][0]:
            start = opened.pop()[1]
            inside = "".join(latex[start:])
            if size := next((size for tall, size in SIZES.items() if tall in inside), None):
                latex[start], latex[-1] = f"{size}l{latex[start]}", f"{size}r{latex[-1]}"
        elif token in OPENING or token in BARS:
            opened.append((token, len(latex) - 1))
    return Text(plain, "".join(latex))


@cache
def fields(template: str) -> frozenset[str]:
    return frozenset(field for _, field in _tokens(template) if field)


@cache
def _tokens(template: str) -> list[tuple[str, str]]:
    """Each a piece of the template's own text, or else the name of a field."""
    found = []
    for literal, field, _, _ in string.Formatter().parse(template):
        found += [(token, "") for token in _TOKEN.findall(literal)]
        found += [("", field)] if field else []
    return found


def join(separator: str, parts: list[Text]) -> Text:
    between = fill(separator)
    return Text(
        between.plain.join(part.plain for part in parts),
        between.latex.join(part.latex for part in parts),
    )


def subscript(base: Text, index: str) -> Text:
    """For digits, and for the letters i, j, k and t."""
    if re.search(r"_\{[^{}]*\}$", base.latex):
        base = fill("({a})", a=base)
    return Text(base.plain + index.translate(SUBSCRIPTS), f"{base.latex}_{{{index}}}")


@lru_cache(typed=True)
def number(value: Fraction | float) -> Text:
    """A short decimal or a small fraction where one fits, and six digits otherwise."""
    if value == math.inf:
        return fill("∞")
    digits = f"{float(value):.{DIGITS}g}"
    largest = LARGEST_EXACT if isinstance(value, Fraction) else LARGEST_DENOMINATOR
    near = Fraction(value).limit_denominator(largest)
    shorter = isinstance(value, Fraction) and len(str(near)) + 1 < len(digits)
    if float(near) == float(value) and (
        near in FRACTIONS or shorter or float(digits) != float(value)
    ):
        top, bottom = near.as_integer_ratio()
        if bottom > 1 and top < 0 and isinstance(value, Fraction):
            return fill("−{a}", a=number(-value))
        if bottom > 1 and 0 < top <= largest:
            return Text(FRACTIONS.get(near, f"{top}/{bottom}"), rf"\tfrac{{{top}}}{{{bottom}}}")
    latex = re.sub(r"e\+?(-?)0*(\d+)", r"{\\cdot}10^{\1\2}", digits).removeprefix(r"1{\cdot}")
    return Text(digits.replace("-", "−"), latex)


def name(given: str) -> Text:
    """A user's name for a symbol. "beta" is β; everything else stands for itself."""
    if not isinstance(given, str) or not given.strip():
        raise InputError(f"A symbol must be a name such as 'X' or 'beta', but is {given!r}.")
    plain = unicodedata.normalize("NFC", GREEK.get(given.strip(), given.strip()))
    latex = "".join(_escape(character, given) for character in plain)
    if len(plain) == 1 and plain.isalpha():
        return Text(plain, latex)
    return Text(plain, rf"{{\mathit{{{latex}}}}}")


def _escape(character: str, given: str) -> str:
    if character in _ESCAPES or (character.isascii() and character.isprintable()):
        return _ESCAPES.get(character, character)
    # Plain LaTeX has the accented letters of Latin-1, and little else.
    if "À" <= character <= "ÿ" and unicodedata.decomposition(character):
        return rf"\text{{{character}}}"
    raise InputError(
        f"The symbol {given!r} holds {character!r}, which LaTeX cannot set. "
        "Use Latin or Greek letters, digits and punctuation."
    )


def raised(base: Text, power: Text) -> Text:
    plain = power.plain.translate(SUPERSCRIPTS) if power.plain.isdigit() else f"^({power.plain})"
    return Text(base.plain + plain, f"{base.latex}^{{{power.latex}}}")


def word(given: str) -> Text:
    """The name of an operation, in upright letters."""
    return Text(given, rf"\operatorname{{{''.join(_escape(each, given) for each in given)}}}")


def variant(base: Text, count: int) -> Text:
    """The name for the `count`-th thing that wants `base`: y, y′, y⁽³⁾ and so on."""
    if count == 1:
        return base
    if count == 2:
        return Text(base.plain + "′", f"{{{base.latex}'}}")
    return Text(
        base.plain + f"({count})".translate(SUPERSCRIPTS), f"{{{base.latex}^{{({count})}}}}"
    )
