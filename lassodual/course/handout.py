"""A lesson as one HTML file, with no script, that loads nothing."""

import html
import json
import re
import runpy
from pathlib import Path

from lassodual.course.markup import asset, tag, typeset

PAGE = """
body { font-family: system-ui, sans-serif; max-width: 920px; margin: 24px auto; }
body.lassodual { font-size: 17px; }
body.lassodual .paragraph { margin: 10px 0; }
img { max-width: 100%; }
pre { white-space: pre-wrap; }
td, th { padding: 2px 10px; }
"""
NOTE = (
    "This is a handout, so its pictures stand still, at the settings printed above them. "
    "To move them, and to have your answers marked, run <code>lassodual learn</code>."
)
# Nothing outside the file is fetched, whatever a lesson's cells hold.
POLICY = "default-src 'none'; img-src data:; media-src data:; style-src 'unsafe-inline'"
# marimo's own controls and boxes are custom elements, with their content in JSON attributes.
ELEMENT = re.compile(r"<marimo-[a-z-]+((?:\s+[\w-]+='[^']*')*)\s*>")


def _content(element: re.Match[str]) -> str:
    """What one of marimo's elements would have shown: a box's HTML, or a control's setting."""
    pairs = re.findall(r"data-([\w-]+)='([^']*)'", element[1])
    data = {name: json.loads(html.unescape(value)) for name, value in pairs}
    value = data.get("initial-value")
    setting = data["steps"][value] if data.get("steps") else value
    text = "" if setting in (None, []) else html.escape(f" {setting}")
    inner = typeset(str(data.get("html") or data.get("label") or ""))
    return element[0].replace(element[1], "") + ELEMENT.sub(_content, inner) + text


def handout(notebook: Path) -> str:
    """Run the notebook, and print what its cells show."""
    import marimo as mo

    outputs, _ = runpy.run_path(str(notebook.resolve()))["app"].run()
    pages = (typeset(mo.as_html(output).text) for output in outputs if output is not None)
    cells = "".join(tag("section", ELEMENT.sub(_content, page)) for page in pages)
    heading = re.search(r"<h1[^>]*>([^<]*)", cells)
    head = (
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width"),
        tag("meta", http_equiv="Content-Security-Policy", content=POLICY),
        tag("title", heading[1] if heading else html.escape(notebook.stem)),
        tag("style", asset("panel.css"), PAGE),
    )
    body = tag("body", tag("p", NOTE, class_="aside"), cells, class_="lassodual")
    return "<!doctype html>" + tag("html", tag("head", *head), body, lang="en")
