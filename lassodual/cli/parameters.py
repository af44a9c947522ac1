"""The loss and the penalty that the options ask for."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lassodual import choices, files, losses, penalties
from lassodual.errors import InputError
from lassodual.files.text import about, read_text

Options = dict[str, Any]


def _typed_list(text: str) -> Any:
    """`2,1` or `[[0,2],[1]]` as a list, or `None` for other text."""
    try:
        return json.loads(text if text.lstrip().startswith("[") else f"[{text}]")
    except (ValueError, RecursionError):
        return None


def _groups(text: str, columns: Sequence[str] | None) -> Any:
    """Sizes or lists of indices. A file holds those in JSON, or each column's group number."""
    if (groups := _typed_list(text)) is not None:
        size, *others = groups or [None]
        if not others and type(size) is int and columns and size > 0 and not len(columns) % size:
            return groups * (len(columns) // size)
        return groups
    if not Path(text).is_file():
        raise InputError(
            f"--groups takes sizes as in 2,1, indices as in [[0,2],[1]], or a file, not {text!r}."
        )
    with about(text) as file:
        if (contents := read_text(file)).lstrip().startswith("[") and (
            groups := _typed_list(contents)
        ):
            return groups
    labels = files.read_coefficients(text, columns).x if columns else files.read_vector(text)
    return [(labels == label).nonzero()[0].tolist() for label in sorted(set(labels))]


def parameters(options: Options, columns: Sequence[str] | None = None) -> dict[str, Any]:
    """The parameters that are given, in JSON's types."""
    given = {key: options[key] for key in choices.PARAMETERS if options.get(key) is not None}
    if "groups" in given:
        given["groups"] = _groups(given["groups"], columns)
    if "sequence" in given:
        text = given["sequence"]
        given["sequence"] = _typed_list(text) or files.read_vector(text).tolist()
    return given


def penalty_name(options: Options) -> str:
    """Groups or a sequence say which penalty is meant."""
    owners = (owner for key, owner in choices.PARAMETERS.items() if options.get(key) is not None)
    implied = next((name for part, name in owners if part == "penalty"), "l1")
    return options.get("penalty") or implied


def loss_and_penalty(options: Options, columns: Sequence[str] | None = None) -> tuple[Any, Any]:
    """Each is built if its parameters are given, and else is its name."""
    loss, penalty = options.get("loss") or "squared", penalty_name(options)
    given = parameters(options, columns)
    choices.require_used(given, [loss], [penalty], "--")
    return choices.chosen("loss", loss, given), choices.chosen("penalty", penalty, given)


def for_table(options: Options, table: files.Table) -> tuple[Any, Any]:
    """`loss_and_penalty`, with the groups or the sequence that the table suggests."""
    loss, penalty = loss_and_penalty(options, table.columns)
    if penalty == "group":
        if table.groups is None:
            raise InputError("--penalty group needs --groups, or a --factor to make groups.")
        penalty = penalties.Group(table.groups)
    elif penalty == "slope":
        y = losses.named(loss).response(table.y).y.value
        penalty = penalties.Slope(choices.usual_sequence(len(table.columns) * y[0].size))
    return loss, penalty
