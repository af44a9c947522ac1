"""A part of a lesson that answers its reader, in marimo and in Jupyter, and prints in a handout.

Python holds all of the state and writes all of the HTML. The script in `panel.js` only reports
what the reader did, as a name and a text, and brings the page up to date.
"""

import gc
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

from lassodual.course.grammar import parser
from lassodual.course.markup import asset, tag, warning
from lassodual.extras import require_extra

EXTRA = ("learn", "marimo", "matplotlib", "anywidget", "lark", "latex2mathml")


def _spare_the_collector() -> None:
    """Set aside what is alive, so that collecting each old figure takes milliseconds.

    Otherwise every tenth move waits 200 ms for a search through all the libraries' objects.
    What is set aside here is searched again when the next panel opens.
    """
    gc.unfreeze()
    gc.collect()
    gc.freeze()


class Panel(ABC):
    def __init__(self) -> None:
        require_extra(*EXTRA)

    @abstractmethod
    def receive(self, name: str, text: str) -> None:
        """Take in that the reader set the field `name` to `text`, or pressed that button."""

    @abstractmethod
    def live(self) -> str:
        """The HTML of the present state, with its controls."""

    @abstractmethod
    def printed(self) -> str:
        """HTML that needs no Python behind it, and has no control that would."""

    def prepare(self) -> None:
        """Do ahead what would slow the next reply."""
        parser(frozenset())

    @cached_property
    def widget(self) -> Any:
        import anywidget
        import traitlets

        class Widget(anywidget.AnyWidget):
            _esm, _css = asset("panel.js"), asset("panel.css")
            # The count of replies lets the script wait for one before it sends more.
            page = traitlets.Tuple((0, "")).tag(sync=True)

        def reply(widget: Any, message: Any, _buffers: Any) -> None:
            try:
                self.receive(str(message["name"]), str(message["text"]))
                page = self.live()
            except Exception as error:
                # A served lesson shows no traceback, and the reader must not wait for a reply.
                page = self.live() + warning(f"That raised {type(error).__name__}: {error}")
            widget.page = widget.page[0] + 1, page
            self.prepare()
            gc.collect()

        widget = Widget(page=(0, self.live()))
        widget.on_msg(reply)
        self.prepare()
        _spare_the_collector()
        return widget

    def _repr_html_(self) -> str:
        """For a saved Jupyter notebook, which is read with no kernel behind it."""
        frozen = tag("fieldset", self.live(), class_="lassodual", disabled=True, style="border:0")
        return tag("style", asset("panel.css")) + frozen

    def _display_(self) -> Any:
        import marimo as mo

        if mo.running_in_notebook():
            return self.widget
        return mo.Html(tag("div", self.printed(), class_="lassodual"))

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self.widget._repr_mimebundle_(**options)
