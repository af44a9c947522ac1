"""One verification as a record of JSON's types, for the command and for campaigns."""

from typing import Any

from lassodual import instances
from lassodual.model import Model
from lassodual.verbs.verify import verify


def record(model: Model, rtol: float, **labels: Any) -> dict[str, Any]:
    rows, cols = model.shape
    loss = "sqrt" if model.require_lasso("A record").sqrt else "squared"
    about = {"loss": loss, "rows": rows, "cols": cols, "alpha": model.alpha}
    return verify(model, rtol).to_dict() | about | labels


def drawn(
    index: int,
    family: str,
    seed: int,
    losses: list[str],
    rows: int | None,
    cols: int | None,
    rtol: float,
) -> dict[str, Any]:
    """The record of a campaign's instance. The losses take turns, so its length changes nothing."""
    offset, turn = divmod(index, len(losses))
    instance = instances.draw(family, seed + offset, losses[turn], rows, cols)
    labels = {"family": instance.family, "seed": instance.seed, "command": instance.command}
    if rtol != 1e-8:
        labels["command"] = f"{instance.command} --rtol {rtol!r}"
    model = instance.model()
    # The model has its own copy of the matrix.
    del instance
    return record(model, rtol, **labels)
