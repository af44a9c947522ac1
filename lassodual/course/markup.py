"""Pieces of HTML. Formulas are MathML, which a browser sets with no script and no network."""

import html
import re
from functools import lru_cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

# How marimo's Markdown hands over a formula: `||(…||)` in a line, and `||[…||]` on its own.
FORMULA = re.compile(r"<marimo-tex[^>]*>\s*\|\|([(\[])(.*?)\|\|[)\]]\s*</marimo-tex>", re.DOTALL)
UNSPACED = ("|", "‖", "∥", "/", "∞", "∂")


def asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def tag(element: str, /, *content: str, **attributes: Any) -> str:
    """`content` is HTML already. An attribute is escaped, or left out if `None` or `False`."""
    pairs = "".join(
        f' {name.rstrip("_").replace("_", "-")}="{html.escape(str(value))}"'
        for name, value in attributes.items()
        if value is not None and value is not False
    )
    closing = "" if element in ("input", "meta") else f"</{element}>"
    return f"<{element}{pairs}>{''.join(content)}{closing}"


def _space_as_tex(tree: ElementTree.Element) -> None:
    """A browser spaces a bar, and a sign that stands before its operand, as it does a relation.

    It also raises `*` twice in a superscript.
    """
    for row in tree.iter():
        before = "("
        for part in row:
            part.tag = "mo" if part.text == ":" else part.tag
            symbol = html.unescape(part.text or "") if part.tag == "mo" else "x"
            part.text = "∗" if symbol == "*" else part.text
            if symbol in UNSPACED or (symbol in "−+±" and before in "([{⟨,=≤≥<>→"):
                part.attrib |= {"lspace": "0", "rspace": "0"}
            elif symbol == ":":
                part.attrib |= {"lspace": "0.28em", "rspace": "0.28em"}
            before = "x" if symbol in UNSPACED else symbol


@lru_cache(maxsize=1024)
def formula(latex: str, block: bool = False) -> str:
    from latex2mathml.converter import convert_to_element

    # The library knows `split`, which sets the same lines as `aligned`.
    tree = convert_to_element(
        latex.replace("{aligned}", "{split}"), display="block" if block else "inline"
    )
    _space_as_tex(tree)
    # The library's own `convert` unescapes the whole text, and so would let `<` through. Only its
    # numbered characters need that.
    return ElementTree.tostring(tree, encoding="unicode").replace("&amp;#x", "&#x")


def typeset(page: str) -> str:
    """marimo's HTML, with its formulas as MathML."""
    return FORMULA.sub(lambda found: formula(html.unescape(found[2]), found[1] == "["), page)


@lru_cache(maxsize=1024)
def prose(markdown: str) -> str:
    """An author's Markdown, with formulas between `$`. Never for what a student types."""
    import marimo as mo

    return tag("div", typeset(mo.md(markdown).text), class_="prose-text")


def shown(output: Any) -> str:
    """Markdown, a figure, or anything else that a notebook shows.

    marimo's `as_html` would do, but in Jupyter it cuts every widget off from its page.
    """
    if isinstance(output, str):
        return prose(output)
    if hasattr(output, "savefig"):
        from lassodual.plot.picture import as_image

        return as_image(output)
    if hasattr(output, "_repr_markdown_"):
        return prose(output._repr_markdown_())
    if hasattr(output, "_repr_html_"):
        return typeset(output._repr_html_())
    return tag("pre", html.escape(str(output)))


def button(label: str, name: str, value: Any = "", **attributes: Any) -> str:
    return tag("button", html.escape(label), type="button", name=name, value=value, **attributes)


def folded(summary: str, *content: str) -> str:
    """Content that shows on request."""
    return tag("details", tag("summary", html.escape(summary)), *content)


def warning(text: str) -> str:
    return tag("div", html.escape(text), class_="warning", role="alert") if text else ""
