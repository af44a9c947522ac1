"""What the steps of the homotopy hand to each other."""

from typing import Any, NamedTuple

from lassodual.data.inputs import Array, Indices

# The sign of each active column; 0 leaves its coefficient free.
Active = dict[int, int]


class Node(NamedTuple):
    """The lower end of one piece of the squared loss's path.

    `penalty` is α, or `α/‖p‖` for the square-root loss, and `x` holds the entries on `columns`.
    On a piece that `interpolates`, `p` is a multiple of α.
    For the squared loss `p` may be `None`, where the residual of `x` gives it accurately.
    A node is `tied` if floats took a difference at the level of their rounding for none.
    It is `repeated` if that puts it at the penalty of the node before.
    """

    penalty: float
    columns: Indices
    x: Array
    p: Any
    interpolates: bool
    enter: tuple[int, ...] = ()
    leave: tuple[int, ...] = ()
    last: bool = False
    tied: bool = False
    repeated: bool = False
