"""What the steps of the homotopy hand to each other."""

from dataclasses import dataclass

from lassodual.algebra.data import Array, Indices

# The sign of each active column; 0 leaves its coefficient free.
Active = dict[int, int]


@dataclass(frozen=True, eq=False)
class Node:
    """The lower end of one piece of the squared loss's path.

    `penalty` is α, or `α/‖p‖` for the square-root loss, and `x` holds the entries on `columns`.
    On a piece that `interpolates`, `p` is a multiple of α. The path's last node has no event.
    """

    penalty: float
    columns: Indices
    x: Array
    p: Array
    interpolates: bool
    enter: tuple[int, ...] = ()
    leave: tuple[int, ...] = ()
