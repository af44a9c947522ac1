"""The figure that every picture is drawn on. Only this module imports Matplotlib's figure."""

import base64
import io
from typing import Any, NamedTuple

from matplotlib.figure import Figure


class Grip(NamedTuple):
    """A point that can be dragged.

    It lies at these shares of the picture's width and height. Its coordinates change by `across`
    and `down` as the pointer moves by the picture's width.
    """

    left: float
    top: float
    across: Any
    down: Any


class Picture(Figure):
    """A figure that pyplot does not hold, and that shows itself in a notebook."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.grips: dict[str, Grip] = {}

    def _repr_svg_(self) -> str:
        return _svg(self)

    def _mime_(self) -> tuple[str, Any]:
        # marimo's own way draws a figure twice and compresses it, which is too slow for a slider.
        return "text/html", as_image(self)


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg")
    return text.getvalue()


def as_image(figure: Figure) -> str:
    """An HTML image that holds its own data."""
    data = base64.b64encode(_svg(figure).encode()).decode()
    return (
        f'<img src="data:image/svg+xml;base64,{data}" alt="Picture" '
        'style="width:100%;max-width:1000px;margin:auto">'
    )
