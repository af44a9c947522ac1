"""The derivation of a model's dual, from the formulas of `f`, `g` and their conjugates."""

from typing import Any

import numpy as np

from lassodual.errors import InputError
from lassodual.model import Model, require_model
from lassodual.verbs.derive.document import Derivation, derivation
from lassodual.verbs.derive.model.notation import notation
from lassodual.verbs.derive.model.routes import ROUTES
from lassodual.verbs.derive.model.setting import Setting
from lassodual.verbs.solve.solving import solve


def derive_model(model: Model, route: str, symbols: Any) -> Derivation:
    if not isinstance(route, str) or route not in ROUTES:
        raise InputError(f"There is no route {route!r}. Choose {', '.join(ROUTES)}.")
    names, (title, write_steps) = notation(symbols), ROUTES[route]
    solution = solve(require_model(model))
    with np.errstate(all="ignore"):
        setting = Setting(model, solution, names, flipped=route == "minimax")
        return derivation(route, title, setting.legend(), write_steps(setting))
