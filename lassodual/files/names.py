"""Find columns by the names that people type."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

from lassodual.errors import InputError

LISTED_NAMES = 12
# R writes a dot, and programmers an underscore or a hyphen, for a space between words.
BETWEEN_WORDS = re.compile(r"\s|(?<=[^\W\d])[._-]+|[._-]+(?=[^\W\d])")


def fold(name: str) -> str:
    """`name` without its letter case and the marks between its words."""
    return BETWEEN_WORDS.sub("", unicodedata.normalize("NFKC", name).casefold())


def as_in_r(name: str) -> str:
    """What R's `read.csv` makes of a name, and so what glmnet calls its coefficient."""
    return re.sub(r"[^\w.]", ".", name if re.match(r"[^\W\d_]|\.(?!\d)", name) else f"X{name}")


def numbered(count: int, first: int = 1) -> tuple[str, ...]:
    """The names of columns that have none."""
    return tuple(map(str, range(first, first + count)))


def positions(labels: Sequence[str]) -> list[int] | None:
    """The numbers of names that only count, in any order: 0, 1, 2 in pandas, or V1, V2, V3 in R."""
    counts = [re.sub("^[VXx]", "", label) for label in labels]
    counting = any(set(counts) == set(numbered(len(labels), first)) for first in (0, 1))
    return [int(count) for count in counts] if counting else None


def listing(names: Sequence[str]) -> str:
    more = f" and {len(names) - LISTED_NAMES} more" if len(names) > LISTED_NAMES else ""
    return ", ".join(f"{name!r:.40}" for name in names[:LISTED_NAMES]) + more


def matches(wanted: Iterable[str], names: Sequence[str]) -> list[int | None]:
    """Where each wanted name is: as it is spelt, as R spells it, or up to case and spaces."""
    exact = {name: j for j, name in enumerate(names)}
    in_r, folded = defaultdict(list), defaultdict(list)
    for j, name in enumerate(names):
        in_r[as_in_r(name)].append(j)
        folded[fold(name)].append(j)
    found: list[int | None] = []
    for name in wanted:
        places = [exact[name]] if name in exact else in_r[name] or folded[fold(name)]
        # R names the coefficient of a logical column so.
        places = places or in_r[name.removesuffix("TRUE")]
        if len(places) > 1:
            alike = listing([names[j] for j in places])
            raise InputError(f"{name!r} could be any of the columns {alike}. Spell it exactly.")
        found.append(places[0] if places else None)
    return found


def locate(name: str, names: Sequence[str]) -> int:
    """The place of one column. "last" is the last, unless a column has that name."""
    (place,) = matches([name], names)
    if place is None and name not in ("last", "-1"):
        hint = " They have no names, so they count from 1." if names[0] == "1" else ""
        raise InputError(f"there is no column {name!r}. The columns are {listing(names)}.{hint}")
    return len(names) - 1 if place is None else place
