"""Controls, with the picture and the numbers that they lead to, on one screen."""

import copy
import html
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from lassodual.course.controls import Button, Control, Entries, View, drag
from lassodual.course.markup import folded, prose, shown, tag, warning
from lassodual.course.panel import Panel
from lassodual.errors import InputError
from lassodual.plot.notes import Mark


class Explorer(Panel):
    def __init__(
        self,
        show: Callable[..., Any],
        controls: dict[str, Control],
        stills: Sequence[Mapping[str, Any]],
        solution: str,
    ) -> None:
        super().__init__()
        self.show, self.controls, self.stills, self.solution = show, controls, stills, solution
        self.outputs, self.refusal = self._outputs(controls), ""

    def _outputs(self, controls: dict[str, Control]) -> list[Any]:
        found = self.show(**{name: control.argument for name, control in controls.items()})
        return list(found) if isinstance(found, list | tuple) else [found]

    def receive(self, name: str, text: str) -> None:
        """A setting that is refused, by its control or by the lesson, changes nothing."""
        name, _, part = name.partition(":")
        controls = {key: copy.copy(control) for key, control in self.controls.items()}
        for control in controls.values():
            if isinstance(control, Button):
                control.value = False
        try:
            controls[name].receive(part, text)
            self.outputs, self.controls, self.refusal = self._outputs(controls), controls, ""
        except InputError as error:
            typed = f"“{text[:40]}” was not used. " if part.startswith("typed") else ""
            self.refusal = f"{typed}{error}"

    def _grips(self, picture: Any) -> list[str]:
        """What the pointer can drag: the view, and each point that has a control of its name."""
        found = [
            tag("div", class_="turn", data_drag=drag(f"{name}:dragged", v.value, v.ACROSS, v.DOWN))
            for name, v in self.controls.items()
            if isinstance(v, View)
        ]
        for name, grip in picture.grips.items():
            if isinstance(control := self.controls.get(name), Entries):
                moves = drag(f"{name}:dragged", control.value, grip.across, grip.down)
                place = f"left:{grip.left:.2%};top:{grip.top:.2%}"
                title = f"Drag {control.label}"
                found.append(tag("div", class_="grip", style=place, title=title, data_drag=moves))
        return found

    def _output(self, output: Any, live: bool) -> str:
        if hasattr(output, "grips"):
            return tag("div", shown(output), *self._grips(output) * live, class_="picture")
        return tag("div", shown(output))

    def _solution(self) -> str:
        return folded("Solution", prose(self.solution)) if self.solution else ""

    def live(self) -> str:
        controls = (control.live(name) for name, control in self.controls.items())
        return "".join(
            [
                tag("div", *controls, class_="controls"),
                tag("div", warning(self.refusal)),
                tag("div", *(self._output(output, live=True) for output in self.outputs)),
                self._solution(),
            ]
        )

    def _still(self, settings: Mapping[str, Any]) -> str:
        controls = {name: copy.copy(control) for name, control in self.controls.items()}
        for name, value in settings.items():
            controls[name].value = controls[name].checked(value, name)
        labels = (tag("span", html.escape(control.printed())) for control in controls.values())
        outputs = self._outputs(controls) if settings else self.outputs
        parts = (self._output(each, live=False) for each in outputs if not isinstance(each, Mark))
        return tag("div", tag("div", *labels, class_="controls"), *parts, class_="item")

    def printed(self) -> str:
        return "".join(map(self._still, self.stills)) + self._solution()


def explore(
    show: Callable[..., Any],
    /,
    *,
    stills: Sequence[Mapping[str, Any]] = ({},),
    solution: str = "",
    **controls: Control,
) -> Explorer:
    """Call `show` with the value of each control, whenever one moves, and show what it returns.

    That is a picture, a table, a mark or Markdown, or several. A handout prints it once for each
    of `stills`, which are changes to the controls' values. `solution` is shown on request.
    """
    for name, control in controls.items():
        if not isinstance(control, Control):
            raise InputError(f"{name} must be a control, such as a Slider, but is {control!r}.")
    return Explorer(show, controls, stills, solution)
