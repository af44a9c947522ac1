"""Write an exact optimum, and optionally all solutions, in the format that the checker reads."""

import json
from dataclasses import dataclass
from fractions import Fraction
from os import PathLike
from typing import Any

import numpy as np
from flint import fmpq

from lassodual.certify import checker
from lassodual.data.design import Design
from lassodual.data.inputs import Constant
from lassodual.family import Lasso
from lassodual.polyhedral.faces import nonzeros
from lassodual.polyhedral.pivots import Optimum
from lassodual.polyhedral.solution_set import SolutionSet
from lassodual.polyhedral.surds import Surd
from lassodual.saving import replacing


def written(number: Any) -> Any:
    """A number, or a list or dict of them, for JSON. Python refuses to print long integers."""
    if isinstance(number, dict):
        return {str(key): written(entry) for key, entry in number.items()}
    if isinstance(number, list | tuple | np.ndarray):
        return [written(entry) for entry in number]
    if isinstance(number, Surd):
        return written([number.a, number.b])
    if isinstance(number, Fraction):
        return str(fmpq(number.numerator, number.denominator))
    if isinstance(number, float):
        return float(number)
    return None if number is None else str(number)


def _data(data: Constant | None) -> Any:
    return None if data is None else written(data.value if data.exact is None else data.exact)


def _column(design: Design, j: int) -> Any:
    rows, entries = nonzeros(design, j)
    return written(dict(zip(rows, entries, strict=True)))


def _instance(lasso: Lasso) -> dict[str, Any]:
    numbers = ("y", "alpha", "weights", "l2", "sample_weight", "gain")
    return {
        "loss": "sqrt" if lasso.sqrt else "squared",
        "columns": [_column(lasso.design, j) for j in range(lasso.design.shape[1])],
        **{name: _data(getattr(lasso, name)) for name in numbers},
        "positive": lasso.positive,
        "intercept": lasso.intercept,
    }


def _all_solutions(solutions: SolutionSet) -> dict[str, Any]:
    columns, signs = range(solutions.cols), solutions.signs_taken
    return {
        "unique": solutions.unique,
        "support": list(signs),
        "signs": [signs.get(j, 0) for j in columns],
        "x_lower": written([solutions.ends.get((j, -1), 0) for j in columns]),
        "x_upper": written([solutions.ends.get((j, 1), 0) for j in columns]),
        "kernel": written(solutions.kernel),
        "rays": written(solutions.rays),
        "extremes": [
            vars(end) | {"move": written(end.move), "multipliers": written(end.multipliers)}
            for end in solutions.extremes
        ],
    }


@dataclass(frozen=True, repr=False, eq=False)
class Certificate:
    """An instance with the proof of its solution. `check_certificate` confirms it."""

    optimum: Optimum
    solutions: SolutionSet | None = None

    def to_dict(self) -> dict[str, Any]:
        optimum, sigma = self.optimum, self.optimum.sigma
        document = {
            "format": checker.FORMAT,
            "version": checker.VERSION,
            "instance": _instance(optimum.frame.lasso),
            "radicand": written(sigma.q) if isinstance(sigma, Surd) else None,
            "solution": {
                "value": written(optimum.value),
                "x": written(optimum.spread()),
                "intercept": written(optimum.intercept),
                "p": written(optimum.p),
                "sigma": written(sigma),
            },
            "all_solutions": self.solutions and _all_solutions(self.solutions),
        }
        return document | {"sha256": checker.digest(document)}

    def to_json(self) -> str:
        return json.dumps(self.to_dict())

    def save(self, path: str | PathLike[str]) -> None:
        with replacing(path) as file:
            file.write(f"{self.to_json()}\n".encode())

    def __repr__(self) -> str:
        rows, cols = self.optimum.frame.lasso.design.shape
        claim = "one solution" if self.solutions is None else "all solutions"
        return f"<Certificate for {claim} of a {rows} × {cols} problem>"
