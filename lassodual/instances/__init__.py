"""Seeded families of instances, from the easy to the ones that break solvers.

An instance depends only on its family, seed, loss, penalty and size, so its command reproduces it.
"""

import json
import math
import shlex
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from lassodual import catalog, choices, losses, memory, penalties
from lassodual.data.inputs import require_whole
from lassodual.errors import InputError
from lassodual.instances import models
from lassodual.instances.families import FAMILIES, Origin
from lassodual.model import Model

__all__ = ["FAMILIES", "Instance", "draw", "names", "sample"]

# Drawing and verifying an instance holds about this many copies of its matrix at once.
COPIES = 4


@dataclass(frozen=True, eq=False)
class Instance:
    """One drawn problem, as `regression` takes it. `command` verifies it alone."""

    A: Any
    y: Any
    alpha: float
    loss: Any
    family: str
    seed: int
    command: str
    penalty: Any = "l1"

    def model(self, **keywords: Any) -> Model:
        return catalog.regression(self.A, self.y, self.alpha, self.loss, self.penalty, **keywords)


def names(family: str) -> list[str]:
    """The families that `family` stands for: itself, or every one for "all"."""
    if family != "all" and family not in FAMILIES:
        raise InputError(f"There is no family {family!r}. Choose all, {', '.join(FAMILIES)}.")
    return list(FAMILIES) if family == "all" else [family]


def _named(part: str, choice: Any) -> tuple[str, str]:
    """The name of a loss or a penalty, and the options that ask for it."""
    is_built = isinstance(choice, losses.Loss | penalties.Penalty)
    name = choice.name if is_built else choice
    choices.parameter_names(part, name)
    words = [f"--{part}", name]
    for key, value in choice.parameters.items() if is_built else ():
        words += [f"--{key}", json.dumps(value, default=float, separators=(",", ":"))]
    return name, shlex.join(words)


def _size(own: tuple[int, int], rows: int | None, cols: int | None) -> list[int]:
    size = list(own)
    for axis, (name, wanted) in enumerate((("rows", rows), ("cols", cols))):
        if wanted is not None:
            require_whole(name, wanted, 1)
            # A single row or column is the point of its family, whatever size is asked for.
            size[axis] = wanted if size[axis] > 1 else 1
    return size


def draw(
    family: str = "gaussian",
    seed: int = 0,
    loss: Any = "squared",
    rows: int | None = None,
    cols: int | None = None,
    *,
    penalty: Any = "l1",
) -> Instance:
    """One instance, which has an optimum. A size that is left out is one of the family's own.

    A loss that is only named has its parameters in the units of `y`. A penalty that is only named
    has its groups or its sequence drawn; one that brings them sets the number of columns.
    """
    require_whole("seed", seed, 0)
    among = names(family)
    family = among[seed % len(among)]
    (loss_name, loss_options), (penalty_name, penalty_options) = (
        _named("loss", loss),
        _named("penalty", penalty),
    )
    key, command = f"{family} {loss_name}", f"lassodual verify --family {family} {loss_options}"
    if penalty_name != "l1":
        key, command = f"{key} {penalty_name}", f"{command} {penalty_options}"
    command += f" --seed {seed} --count 1"
    command += "".join(f" --{k} {v}" for k, v in (("rows", rows), ("cols", cols)) if v is not None)
    recipe, rng = FAMILIES[family], np.random.default_rng([seed, zlib.crc32(key.encode())])
    size = _size(recipe.shapes[rng.integers(len(recipe.shapes))], rows, cols)
    responses = models.Responses(losses.named(loss), penalty_name == "multitask")
    rows = max(size[0], responses.fewest_rows(recipe.unpenalised))
    cols = models.columns_of(penalty, math.prod(responses.outputs), cols) or size[1]
    memory.require(8 * COPIES * recipe.entries(rows, cols), f"An instance of {rows} × {cols}")

    A = recipe.matrix(rng, rows, cols)
    signal = responses.signal(lambda: recipe.response(rng, A))
    A_unit, y_unit = (10.0 ** rng.integers(low, high + 1) for low, high in recipe.units)
    A *= A_unit
    if isinstance(loss, str) and y_unit != 1 and responses.loss.parameters:
        loss = responses.loss.in_units(1 / y_unit)
    y = responses.loss.draw(rng, signal * y_unit)
    if recipe.unpenalised:
        responses.overlap(rng, A, y)
    shape = (cols, *responses.outputs)
    penalty = models.draw_penalty(rng, penalty, shape)
    origin = Origin.of(A, y, losses.named(loss), penalties.named(penalty).fitted(shape, False))
    return Instance(A, y, recipe.alpha(rng, origin), loss, family, seed, command, penalty)


def sample(
    family: str = "all",
    count: int | None = None,
    seed: int = 0,
    loss: Any = "squared",
    *,
    penalty: Any = "l1",
) -> Iterator[Instance]:
    """`count` instances from consecutive seeds; by default one for each family asked for."""
    for offset in range(len(names(family)) if count is None else count):
        yield draw(family, seed + offset, loss, penalty=penalty)
