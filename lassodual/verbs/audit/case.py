"""One call of a solver, and the model that it is to minimise."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from lassodual import catalog, choices, conventions, losses, penalties
from lassodual.conventions.ridge import parts
from lassodual.conventions.scales import by_row
from lassodual.data.inputs import Array, Constant
from lassodual.errors import InputError
from lassodual.losses.responses import Response
from lassodual.model import Model
from lassodual.results import plain
from lassodual.verbs.solve.solving import PROMISE, solve_to

DTYPES = ("float64", "float32")
# The loss, the penalty and the type that version 1 of the protocol can state.
VERSION_1 = {("squared", "l1", "float64"), ("sqrt", "l1", "float64")}


@dataclass(frozen=True, eq=False)
class Setup:
    """What all calls of one audit share.

    A `penalty` that is only named has its groups or its sequence among each call's keywords.
    """

    loss: Any = "squared"
    penalty: Any = "l1"
    convention: str = "textbook"
    sparse: bool = False
    dtype: Any = "float64"

    def __post_init__(self) -> None:
        dtype = next((name for name in DTYPES if self.dtype in (name, getattr(np, name))), None)
        if dtype is None:
            raise InputError(f"dtype must be {' or '.join(DTYPES)}, but is {self.dtype!r}.")
        vars(self).update(loss=losses.named(self.loss), sparse=bool(self.sparse), dtype=dtype)
        choices.parameter_names("penalty", self.penalty_name)
        conventions.get(self.convention, self.loss)

    @property
    def row(self) -> conventions.Convention:
        return conventions.get(self.convention, self.loss)

    @property
    def penalty_name(self) -> str:
        return self.penalty.name if isinstance(self.penalty, penalties.Penalty) else self.penalty

    @property
    def drawn(self) -> list[str]:
        """The penalty's parameters that each call brings."""
        is_named = isinstance(self.penalty, str)
        return choices.parameter_names("penalty", self.penalty) if is_named else []

    @property
    def fixed(self) -> dict[str, dict[str, Any]]:
        """The parameters of the loss and of the penalty that are the same in every call."""
        given = {"loss": self.loss.parameters, "penalty": getattr(self.penalty, "parameters", {})}
        return {
            part: {k: v if k == "groups" else np.array(v, float).tolist() for k, v in own.items()}
            for part, own in given.items()
        }

    @property
    def parameters(self) -> dict[str, Any]:
        return self.fixed["loss"] | self.fixed["penalty"]


@dataclass(frozen=True, eq=False, repr=False)
class Case:
    """The call `solver(A, y, alpha, **keywords)`. `name` tells it from others in its family.

    `A` and `y` are float64, and are rounded to numbers of the setup's type.
    """

    setup: Setup
    A: Any
    y: Any
    alpha: float
    keywords: dict[str, Any] = field(default_factory=dict)
    family: str = ""
    name: str = ""

    def __post_init__(self) -> None:
        for name in ("A", "y"):
            if (values := getattr(self, name)).dtype.kind == "f":
                vars(self)[name] = values.astype(self.setup.dtype).astype(float)

    @cached_property
    def response(self) -> Response:
        return self.setup.loss.response(self.y)

    @property
    def options(self) -> dict[str, Any]:
        """The keywords that can be left out."""
        return {key: value for key, value in self.keywords.items() if key not in self.setup.drawn}

    def _penalty(self) -> penalties.Penalty:
        penalty, drawn = self.setup.penalty, self.setup.drawn
        return penalties.named(
            choices.chosen("penalty", penalty, self.keywords) if drawn else penalty
        )

    def fitted_penalty(self) -> penalties.Penalty:
        """The penalty for the shape of `x`, without weights."""
        return self._penalty().fitted((self.A.shape[1], *self.response.y.value.shape[1:]), False)

    def model(self) -> Model:
        """What the solver is to minimise."""
        data, given = (self.A, self.y, self.alpha), self.options
        given |= {"loss": self.setup.loss, "penalty": self._penalty()}
        if "l2" in given:
            return catalog.regression(*data, **given)
        return conventions.model(self.setup.convention, *data, **given)

    def has_optimum(self) -> bool:
        """Whether the model is valid, and no unpenalised direction lowers its loss forever."""
        try:
            problem = parts(model := self.model())[0]
            assert problem is not None
            unpenalised = problem.intercept or not problem.limits.all()
            if unpenalised and problem.loss.receding(problem.y.value) is not None:
                solve_to(model, PROMISE)
        except InputError:
            return False
        return True

    def on_columns(self, kept: Any) -> "Case":
        """The case with only these columns, and with their groups and weights."""
        penalty, keywords = self.fitted_penalty(), dict(self.keywords)
        if "weights" in keywords:
            weighted = replace(penalty, weights=Constant(keywords["weights"]))
            keywords["weights"] = weighted.take(kept).factors
        keywords |= as_keywords(penalty.take(kept))
        return replace(self, A=self.A[:, kept], keywords=keywords)

    def request(self) -> dict[str, Any]:
        """The case in the terms of the lowest version of the protocol that can state it."""
        setup = self.setup
        request = {
            "version": 1,
            "loss": setup.loss.name,
            "A": self.A.tolist(),
            "y": self.y.tolist(),
            "alpha": self.alpha,
            "keywords": {
                key: value.tolist() if isinstance(value, np.ndarray) else plain(value)
                for key, value in self.keywords.items()
            },
            "sparse": setup.sparse,
        }
        if (setup.loss.name, setup.penalty_name, setup.dtype) in VERSION_1:
            return request
        more = {"penalty": setup.penalty_name, "parameters": setup.parameters, "dtype": setup.dtype}
        return request | {"version": 2} | more

    @property
    def factor(self) -> float:
        """Our α over the solver's."""
        return self.setup.row.factor(*self.response.y.value.shape)

    def first_dual_point(self) -> Array:
        """The dual point at `x = 0`, or for a Euclidean loss a multiple of it."""
        y = self.response.y.value
        return np.asarray(-self.setup.loss.derivatives(np.zeros_like(y), y)[0])

    def largest_alpha(self) -> float:
        """The solver's `alpha` from which `x = 0` is optimal without keywords, or else 1."""
        p = self.first_dual_point()
        reach = np.einsum("ij,i...->j...", self.A, p)
        if self.setup.row.standardises:
            reach /= by_row(np.where(np.ptp(self.A, axis=0) > 0, self.A.std(axis=0), np.inf), reach)
        if self.setup.loss.euclidean and reach.any():
            reach /= np.linalg.norm(p)
        return self.fitted_penalty().dual_norm(reach) / self.factor or 1.0

    def __repr__(self) -> str:
        rows, cols = self.A.shape
        return f"<{f'{self.family} {self.name} '.lstrip()}{rows} × {cols}, alpha {self.alpha:.6g}>"


def as_keywords(penalty: Any) -> dict[str, Any]:
    """A penalty's parameters as a solver is given them: numbers in an array, groups as lists."""
    given = penalties.named(penalty).parameters
    return {key: v if key == "groups" else np.array(v, float) for key, v in given.items()}
