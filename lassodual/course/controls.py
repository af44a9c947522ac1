"""What a reader sets. A control shows the value that is used, and says why it refuses one."""

import html
import json
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lassodual.course.evaluation import read_number
from lassodual.course.markup import button, tag
from lassodual.errors import InputError
from lassodual.plot.style import number

# Multiples of a step are rounded to this many places, so that three tenths are 0.3.
PLACES = 10
# Dragging an entry across the whole panel changes it by this many steps.
STEPS_ACROSS = 100


def drag(name: str, start: Any, across: Any, down: Any) -> str:
    """Tells the script how the numbers `start` change as the pointer moves by a whole width."""
    parts = {"start": start, "across": across, "down": down}
    return json.dumps({"name": name} | {key: np.ravel(v).tolist() for key, v in parts.items()})


def _written(value: float) -> str:
    return number(float(value), 15)


def _field(name: str, label: str, value: float, **more: Any) -> str:
    width = f"width:{max(len(text := _written(value)), 4) + 0.5}ch"
    return tag("input", type="text", name=name, value=text, aria_label=label, style=width, **more)


class Control(ABC):
    """Its fields are named `name:part`, and what happens to one comes back to `receive`."""

    def __init__(self, label: str, value: Any) -> None:
        self.label, self.value = label, self.checked(value, label)

    def checked(self, value: Any, label: str) -> Any:
        return value

    @property
    def argument(self) -> Any:
        """What the lesson's function is given."""
        return self.value

    @abstractmethod
    def receive(self, part: str, text: str) -> None: ...

    @abstractmethod
    def fields(self, name: str) -> str: ...

    @abstractmethod
    def printed(self) -> str:
        """The setting, as plain text."""

    def live(self, name: str) -> str:
        return tag("div", tag("b", html.escape(self.label)), self.fields(name), class_="control")


class Slider(Control):
    """Slides through `steps`. Any number between their ends may be typed, or given as `value`.

    If the steps are whole numbers, as a `range` is, so must that be.
    """

    def __init__(self, label: str, steps: Sequence[float], value: float) -> None:
        self.steps = np.round(steps, PLACES)
        super().__init__(label, value)

    def checked(self, value: Any, label: str) -> float:
        low, high, whole = self.steps[0], self.steps[-1], self.steps.dtype.kind == "i"
        if not low <= value <= high or (whole and value % 1):
            kind = "a whole number " * whole
            raise InputError(f"{label} must be {kind}from {_written(low)} to {_written(high)}.")
        return int(value) if whole else float(value)

    def receive(self, part: str, text: str) -> None:
        given = self.steps[int(text)] if part == "slid" else read_number(text)
        self.value = self.checked(given, self.label)

    def fields(self, name: str) -> str:
        place = np.searchsorted(self.steps, self.value)
        ends = {"min": 0, "max": len(self.steps) - 1, "value": place}
        spoken = {"aria_label": self.label, "aria_valuetext": _written(self.value)}
        slider = tag("input", type="range", name=f"{name}:slid", **ends, **spoken)
        return slider + _field(f"{name}:typed", f"{self.label}, typed", self.value)

    def printed(self) -> str:
        return f"{self.label} = {_written(self.value)}"


class Entries(Control):
    """A vector or a matrix with entries from `−limit` to `limit`, typed or dragged by `step`."""

    def __init__(self, label: str, value: Any, limit: float, step: float = 0.1) -> None:
        self.limit, self.step = limit, step
        super().__init__(label, value)

    def checked(self, value: Any, label: str) -> Any:
        value = np.array(value, dtype=float)
        if not (np.abs(value) <= self.limit).all():
            raise InputError(f"{label} must have entries from −{self.limit:g} to {self.limit:g}.")
        return value

    def snapped(self, values: Any) -> Any:
        return np.round(np.round(values / self.step) * self.step, PLACES).clip(
            -self.limit, self.limit
        )

    def receive(self, part: str, text: str) -> None:
        value = self.value.copy()
        how, _, entry = part.partition(":")
        if how == "typed":
            value.flat[int(entry)] = read_number(text)
        else:
            where = int(entry) if entry else slice(None)
            value.flat[where] = self.snapped(np.array(text.split(","), dtype=float).squeeze())
        self.value = self.checked(value, self.label)

    def fields(self, name: str) -> str:
        cells = (
            _field(
                f"{name}:typed:{place}",
                f"{self.label}, entry {', '.join(str(each + 1) for each in index)}",
                entry,
                data_drag=drag(f"{name}:dragged:{place}", entry, STEPS_ACROSS * self.step, 0),
            )
            for place, (index, entry) in enumerate(np.ndenumerate(self.value))
        )
        columns = f"grid-template-columns:repeat({math.prod(self.value.shape[1:])},auto)"
        return tag("div", *cells, class_="entries", style=columns)

    def printed(self) -> str:
        rows = [f"({', '.join(map(_written, row))})" for row in np.atleast_2d(self.value)]
        return f"{self.label} {'=' if self.value.ndim == 1 else 'has the rows'} {', '.join(rows)}"


class View(Entries):
    """The azimuth and elevation of a view of space, in degrees. Dragging the picture turns it."""

    # Dragging across the whole picture changes the angles by this much.
    ACROSS, DOWN = (-540, 0), (0, 540)

    def __init__(self, label: str, value: tuple[float, float]) -> None:
        super().__init__(label, value, limit=180, step=1)

    def snapped(self, values: Any) -> Any:
        return (np.round(values) + 180) % 360 - 180


class Choice(Control):
    """One of `options`, by its label. A mapping gives the lesson what each label stands for."""

    def __init__(
        self, label: str, options: Mapping[str, Any] | Sequence[str], value: str | None = None
    ) -> None:
        self.options = dict(options) if isinstance(options, Mapping) else {o: o for o in options}
        super().__init__(label, value)

    def checked(self, value: Any, label: str) -> str | None:
        if value is not None and value not in self.options:
            raise InputError(f"{label} must be one of {', '.join(self.options)}, not {value!r}.")
        return value

    @property
    def argument(self) -> Any:
        return None if self.value is None else self.options[self.value]

    def receive(self, part: str, text: str) -> None:
        self.value = self.checked(text, self.label)

    def fields(self, name: str) -> str:
        unset = self.value is None
        blank = tag("option", "choose…", value="", disabled=True, selected=unset, hidden=True)
        options = (
            tag("option", html.escape(each), value=each, selected=each == self.value)
            for each in self.options
        )
        return tag("select", blank, *options, name=f"{name}:chosen", aria_label=self.label)

    def printed(self) -> str:
        return f"{self.label}: {self.value or 'one of ' + '; '.join(self.options)}"


class Switch(Control):
    def receive(self, part: str, text: str) -> None:
        self.value = text == "1"

    def fields(self, name: str) -> str:
        state = {"checked": bool(self.value), "aria_label": self.label}
        return tag("input", type="checkbox", name=f"{name}:switched", **state)

    def printed(self) -> str:
        return f"{self.label}: {'on' if self.value else 'off'}"


class Button(Control):
    """True from when it is pressed until another control is moved. Slow work waits for it."""

    def __init__(self, label: str, value: bool = False) -> None:
        super().__init__(label, value)

    def receive(self, part: str, text: str) -> None:
        self.value = True

    def fields(self, name: str) -> str:
        return button(self.label, f"{name}:pressed")

    def live(self, name: str) -> str:
        return self.fields(name)

    def printed(self) -> str:
        return ""
