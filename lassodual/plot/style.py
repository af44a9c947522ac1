"""What all pictures share: the meaning of each colour, the page and the axes.

Text is Unicode and never mathtext, which is slow and would read a `$` in a user's label. The
layout is fixed, so that a picture is drawn once and does not jump when a slider moves.
"""

from typing import TYPE_CHECKING, Any

from lassodual.extras import require_extra

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# The hues are from Okabe and Ito's palette, which colour-blind readers can tell apart.
DATA = "#1a1a1a"
PRIMAL = "#D55E00"
DUAL = "#0072B2"
GAP = "#009E73"
WRONG = "#CC79A7"
GUIDE = "#777777"
FAINT = "#d9d9d9"
# The opacity of a filled set.
WASH = 0.14

# The page in inches, and its margins around each panel: left, bottom, right and top.
WIDTH, HEIGHT = 10.0, 4.6
MARGINS = (0.85, 0.6, 0.3, 0.5)
DOTS_PER_INCH = 160
FONT_SIZE = 12
TEXT: dict[str, Any] = {"parse_math": False, "usetex": False, "size": FONT_SIZE, "color": DATA}


def text_style(**changes: Any) -> dict[str, Any]:
    """The keywords for any text. The user's own font supplies the letters that ours lacks."""
    from matplotlib import rcParams

    return TEXT | {"family": ["DejaVu Sans", *rcParams["font.family"]]} | changes


def page(
    *titles: str,
    shares: tuple[float, ...] | None = None,
    margins: tuple[float, float, float, float] = MARGINS,
) -> tuple["Figure", list["Axes"]]:
    """A figure with one panel for each title, side by side, as wide as their `shares`."""
    require_extra("learn", "matplotlib")
    from lassodual.plot.picture import Picture

    figure = Picture((WIDTH, HEIGHT), dpi=DOTS_PER_INCH, facecolor="white")
    figure.set_layout_engine("none")
    left, bottom, right, top = margins
    panels, start = [], 0.0
    for title, share in zip(titles, shares or [1 / len(titles)] * len(titles), strict=True):
        width, height = share - (left + right) / WIDTH, 1 - (bottom + top) / HEIGHT
        axes = figure.add_axes((start + left / WIDTH, bottom / HEIGHT, width, height))
        axes.set_facecolor("white")
        axes.grid(False)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(GUIDE)
        axes.tick_params(color=GUIDE, labelcolor=DATA, labelsize=FONT_SIZE - 2)
        axes.locator_params(nbins=5)
        # With an offset, an axis around 21 would read 0.
        axes.ticklabel_format(useOffset=False)
        # With `y` given, Matplotlib does not lay the panel out a second time to place the title.
        axes.set_title(title, y=1.02, **text_style(size=FONT_SIZE + 1))
        panels.append(axes)
        start += share
    return figure, panels


def name_axes(axes: "Axes", across: str, up: str = "") -> None:
    """Label the axes, at fixed places in the margins."""
    width, height = (side / DOTS_PER_INCH for side in axes.bbox.size)
    axes.set_xlabel(across, **text_style())
    axes.set_ylabel(up, **text_style())
    axes.xaxis.set_label_coords(0.5, -0.32 / height)
    axes.yaxis.set_label_coords(-0.58 / width, 0.5)


def legend(owner: Any, where: str, columns: int = 1) -> None:
    key = owner.legend(
        loc=where, ncols=columns, facecolor="white", edgecolor="none", borderaxespad=0.1
    )
    for text in key.get_texts():
        text.set(**text_style(size=FONT_SIZE - 1))


def number(value: float, digits: int = 3) -> str:
    """`value` with a true minus sign and no negative zero."""
    return f"{value + 0.0:.{digits}g}".replace("-", "−").replace("inf", "∞")


def indexed(symbol: str, index: int) -> str:
    """`symbol` with the subscript `index + 1`: pictures count from one, as the blackboard does."""
    return symbol + str(index + 1).translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))


def powers_of_ten(axis: Any) -> None:
    """Label an axis that holds logarithms. Matplotlib's own log scale is slow to draw."""
    raised = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
    axis.get_major_locator().set_params(integer=True)
    axis.set_major_formatter(lambda power, _: "10" + f"{power + 0.0:g}".translate(raised))
