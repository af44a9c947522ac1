"""One verification as a record of JSON's types, for the command and for campaigns."""

from typing import Any

from lassodual import choices, instances
from lassodual.model import Model
from lassodual.verbs.verify import verify


def record(model: Model, rtol: float, **labels: Any) -> dict[str, Any]:
    rows, cols = model.shape
    regression = model.require_regression("A record")
    about: dict[str, Any] = {"loss": regression.loss.name, "penalty": regression.penalty.name}
    about |= {"rows": rows, "cols": cols, "alpha": model.alpha}
    return verify(model, rtol).to_dict() | about | labels


def drawn(
    index: int,
    family: str,
    seed: int,
    losses: list[str],
    rows: int | None,
    cols: int | None,
    rtol: float,
    penalties: list[str] | None = None,
    parameters: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """The record of a campaign's instance. The models take turns, so its length changes nothing."""
    models = [(loss, penalty) for penalty in penalties or ["l1"] for loss in losses]
    offset, turn = divmod(index, len(models))
    loss, penalty = (
        choices.chosen(part, name, parameters or {})
        for part, name in zip(("loss", "penalty"), models[turn], strict=True)
    )
    instance = instances.draw(family, seed + offset, loss, rows, cols, penalty=penalty)
    labels = {"family": instance.family, "seed": instance.seed, "command": instance.command}
    if rtol != 1e-8:
        labels["command"] = f"{instance.command} --rtol {rtol!r}"
    model = instance.model()
    # The model has its own copy of the matrix.
    del instance
    return record(model, rtol, **labels)
