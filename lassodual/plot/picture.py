"""The figure that every picture is drawn on. Only this module imports Matplotlib's figure."""

import base64
import io
from typing import Any

from matplotlib.figure import Figure


class Picture(Figure):
    """A figure that pyplot does not hold, and that shows itself in a notebook."""

    def _repr_svg_(self) -> str:
        text = io.StringIO()
        self.savefig(text, format="svg")
        return text.getvalue()

    def _mime_(self) -> tuple[str, Any]:
        # marimo's own way draws a figure twice and compresses it, which is too slow for a slider.
        data = base64.b64encode(self._repr_svg_().encode()).decode()
        return "text/html", (
            f'<img src="data:image/svg+xml;base64,{data}" alt="Picture" '
            'style="width:100%;max-width:1000px;margin:auto">'
        )
