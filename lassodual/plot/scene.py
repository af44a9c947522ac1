"""Geometry on one panel: equal axes, a view of space, and labels that keep out of the way."""

from typing import TYPE_CHECKING, Any

import numpy as np

from lassodual.data.inputs import Array, scalar
from lassodual.plot.style import (
    DOTS_PER_INCH,
    FAINT,
    FONT_SIZE,
    GUIDE,
    WASH,
    indexed,
    name_axes,
    number,
    text_style,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Room for a line of text under the name of the horizontal axis.
CAPTIONED_MARGINS = (0.85, 0.9, 0.2, 0.45)
# A view of space has its ticks inside.
SPACE_MARGINS = (0.1, 0.35, 0.1, 0.45)
# The frame is this much wider than what it must hold, to leave room for labels.
PADDING = 1.24
# A label is tried in these directions from its point, and at these distances in points.
DIRECTIONS = np.exp(1j * np.radians([45, 135, -45, -135, 0, 90, 180, -90, 22, 158, -22, -158]))
DISTANCES = (6, 13, 22, 34)
# A letter's mean width, as a share of the font size.
LETTER_WIDTH = 0.6
# Lines are sampled this many points apart, to learn where a label would cover them.
INK_SPACING = 4
# A lesson draws a ring of about this radius, in points, around what can be dragged.
GRIP_RADIUS = 12
# To cover other text counts as much as this many of those samples.
OVERWRITING = 10_000


def camera(azimuth: float, elevation: float) -> Array:
    """The directions right, up and towards the viewer, for angles in degrees."""
    turn, tilt = np.radians([azimuth, elevation])
    right = np.array([-np.sin(turn), np.cos(turn), 0.0])
    towards = np.array([np.cos(tilt) * np.cos(turn), np.cos(tilt) * np.sin(turn), np.sin(tilt)])
    return np.array([right, np.cross(towards, right), towards])


def circle(centre: Any = 0.0, radius: float = 1.0, count: int = 181) -> Array:
    angles = np.linspace(0, 2 * np.pi, count)
    return np.asarray(centre + radius * np.column_stack([np.cos(angles), np.sin(angles)]))


def framed(points: Any, reach: float) -> Array:
    """What a frame must hold to show `reach` around the origin, and `points` that lie further out.

    So it stays still while they move within `reach`.
    """
    points, reach = np.asarray(points, dtype=float), scalar(reach, "reach", nonnegative=True).value
    axes = np.eye(points.shape[1])
    beyond = np.linalg.norm(points, np.inf if len(axes) == 2 else 2, axis=1) > reach
    return np.vstack([points[beyond], (reach / np.sqrt(PADDING)) * np.vstack([axes, -axes])])


def _half_size(text: str, size: int) -> Array:
    return np.array([LETTER_WIDTH * len(text), 1.3]) * size / 2


class Scene:
    """A panel that holds all of `points`, in the plane or, through `view`, in space.

    Its axes are named `coordinate`, with a subscript in the place of `{}`. Draw on it, then call
    `finish`, which places the labels.
    """

    def __init__(
        self, axes: "Axes", points: Any, coordinate: str, view: Array | None = None
    ) -> None:
        self.axes, self.view = axes, view
        self.names = [coordinate.format(indexed("", index)) for index in range(3)]
        points = np.asarray(points, dtype=float)
        centre = (points.max(axis=0) + points.min(axis=0)) / 2
        spread = points - centre
        if view is None:
            half = np.abs(spread).max(axis=0) * PADDING
        else:
            # The frame holds every turn about the vertical, so that turning does not zoom.
            level = np.hypot(spread[:, 0], spread[:, 1])
            rise = level * abs(view[2, 2]) + np.abs(spread[:, 2] * view[1, 2])
            half = np.array([level.max(), rise.max()]) * np.sqrt(PADDING)
        self.size = np.array(axes.bbox.size) * 72 / DOTS_PER_INCH
        self.unit = float((2 * half / self.size).max()) or 2 / self.size.min()
        self.corner = self.flat(centre) - self.unit * self.size / 2
        far = self.corner + self.unit * self.size
        axes.set(xlim=(self.corner[0], far[0]), ylim=(self.corner[1], far[1]), aspect="equal")
        if view is None:
            name_axes(axes, *self.names[:2])
        else:
            axes.set_axis_off()
        self._ticks: list[tuple[Array, str]] = []
        self._ink: list[Array] = [np.empty((0, 2))]
        self._labels: list[tuple[Array, str, str, Array]] = []
        self._written: list[tuple[Array, Array]] = []

    @property
    def radius(self) -> float:
        """A distance from the origin that lies beyond the frame."""
        return float(np.linalg.norm(self.corner) + self.unit * np.linalg.norm(self.size))

    def flat(self, points: Any) -> Array:
        points = np.asarray(points, dtype=float)
        return points if self.view is None else points @ self.view[:2].T

    def _on_page(self, points: Any) -> Array:
        return np.asarray((self.flat(points) - self.corner) / self.unit)

    def shows(self, point: Any, margin: float = 0.0) -> bool:
        place = self._on_page(point)
        return bool(((place >= margin) & (place <= self.size - margin)).all())

    def _trace(self, points: Any, faint: bool = False) -> None:
        path = self._on_page(points)
        along = np.r_[0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()]
        steps = np.linspace(0, along[-1], min(2 + int(along[-1] / INK_SPACING), 2000))
        ink = np.column_stack([np.interp(steps, along, side) for side in path.T])
        # A label had better cover a faint axis than anything else.
        self._ink.append(ink[::3] if faint else ink)

    def line(self, points: Any, colour: str, width: float = 1.8, **style: Any) -> None:
        self.axes.plot(*self.flat(points).T, color=colour, lw=width, **style)
        self._trace(points, colour == FAINT)

    def fill(self, points: Any, colour: str, opacity: float = WASH) -> None:
        self.axes.fill(*self.flat(points).T, facecolor=colour, alpha=opacity, lw=0)

    def region(self, outline: Any, colour: str) -> None:
        self.fill(outline, colour)
        self.line([*outline, outline[0]], colour)

    def arrow(self, start: Any, end: Any, colour: str, **style: Any) -> None:
        """An arrow, unless it is shorter than its own head."""
        if np.linalg.norm(self._on_page(end) - self._on_page(start)) > FONT_SIZE:
            look = {"arrowstyle": "-|>", "color": colour, "lw": 1.8, "shrinkA": 0, "shrinkB": 4}
            ends = tuple(self.flat(end)), tuple(self.flat(start))
            self.axes.annotate("", *ends, arrowprops=look | style, size=FONT_SIZE + 2)
            self._trace([start, end])

    def dot(self, point: Any, colour: str, text: str = "", **style: Any) -> None:
        look: dict[str, Any] = {"ms": 8, "mec": "white", "zorder": 5} | style
        self.axes.plot(*self.flat(point), "o", color=colour, **look)
        self._ink.append(self._on_page(point) + circle(radius=4, count=24))
        if text:
            self.label(point, text, colour)

    def label(self, point: Any, text: str, colour: str, away_from: Any = None) -> None:
        if self.shows(point):
            anchor = self._on_page(point)
            side = anchor - (anchor if away_from is None else self._on_page(away_from))
            self._labels.append((anchor, text, colour, side / (np.linalg.norm(side) or 1.0)))

    def cross(self) -> None:
        """Faint coordinate axes through the origin. In space they carry the names and the ticks."""
        for direction in np.eye(2 if self.view is None else 3):
            self.line([-self.radius * direction, self.radius * direction], FAINT, 0.8, zorder=0)
        if self.view is None:
            return
        from matplotlib.ticker import MaxNLocator

        longest = self.unit * self.size.min() / 2
        ticks = MaxNLocator(2, steps=[1, 2, 5, 10]).tick_values(0, longest)
        for direction, name in zip(np.eye(3), self.names, strict=True):
            ends = [share * longest * direction for share in np.linspace(1.4, 0, 15)]
            tip = next((end for end in ends if self.shows(end, FONT_SIZE)), ends[-1])
            self.label(tip, name, GUIDE, away_from=0 * tip)
            marks = [t for t in ticks[1:] if self.shows(t * direction)]
            self._ticks += [(tick * direction, number(tick)) for tick in marks]
        places = self.flat(np.reshape([point for point, _ in self._ticks], (-1, 3)))
        self.axes.plot(*places.T, "+", color=GUIDE, ms=5, mew=0.8, zorder=0)

    def grip(self, name: str, point: Any) -> None:
        """Let the pointer drag `point`. In space it moves parallel to the screen."""
        from lassodual.plot.picture import Grip

        figure: Any = self.axes.figure
        left, bottom = self.axes.transData.transform(self.flat(point)) / figure.bbox.size
        right, up = (np.eye(2) if self.view is None else self.view[:2]) * self.unit
        self._ink.append(self._on_page(point) + circle(radius=GRIP_RADIUS, count=24))
        width = 72 * figure.get_figwidth()
        figure.grips[name] = Grip(left, 1 - bottom, width * right, -width * up)

    def finish(self) -> None:
        """Put each label where it covers least ink, and then as near to its point as it can be."""
        heading = np.tile(np.column_stack([DIRECTIONS.real, DIRECTIONS.imag]), (len(DISTANCES), 1))
        distance = np.repeat(DISTANCES, len(DIRECTIONS))
        for anchor, text, colour, side in self._labels:
            half = _half_size(text, FONT_SIZE + 1)
            clear = heading / np.abs(heading).max(axis=1, keepdims=True) * half
            places = np.clip(anchor + heading * distance[:, None] + clear, half, self.size - half)
            place = places[
                np.argmin(self._covered(places, half) + distance / 5 - 2 * heading @ side)
            ]
            self._write(place, text, colour, FONT_SIZE + 1)
        for point, text in self._ticks:
            self._note(self._on_page(point) + heading[:8] * (FONT_SIZE + len(text)), text, 0)

    def note(self, points: Any, text: str, most_covered: float = 0) -> bool:
        """After `finish`: small text at the clearest of `points`, if that is clear enough.

        It hides no other text, and no more of the lines than `most_covered` points of their length.
        """
        return self._note(self._on_page(points), text, most_covered / INK_SPACING)

    def _note(self, places: Array, text: str, most_ink: float) -> bool:
        half = _half_size(text, FONT_SIZE - 2)
        inside = ((places >= half) & (places <= self.size - half)).all(axis=1)
        covered = np.where(inside, self._covered(places, half + 1), np.inf)
        if fits := bool(covered.min() <= most_ink):
            backing = {"fc": "white", "lw": 0, "pad": 1, "alpha": 0.85} if covered.min() else None
            self._write(places[covered.argmin()], text, GUIDE, FONT_SIZE - 2, backing)
        return fits

    def _covered(self, places: Array, half: Array) -> Any:
        """How much ink a text of that size would cover at each place. Other text counts most."""
        ink = np.vstack(self._ink)
        ink = ink[
            ((ink > places.min(axis=0) - half) & (ink < places.max(axis=0) + half)).all(axis=1)
        ]
        across, up = (np.abs(ink[:, k] - places[:, k, None]) < half[k] for k in (0, 1))
        covered = (across & up).sum(axis=1)
        for other, other_half in self._written:
            covered += OVERWRITING * (np.abs(places - other) < half + other_half).all(axis=1)
        return covered

    def _write(self, place: Array, text: str, colour: str, size: int, backing: Any = None) -> None:
        self._written.append((place, _half_size(text, size)))
        x, y = self.corner + self.unit * place
        style = text_style(color=colour, size=size, ha="center", va="center")
        self.axes.text(x, y, text, bbox=backing, zorder=4 if backing else 6, **style)
