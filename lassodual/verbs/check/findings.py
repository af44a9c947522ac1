"""What a diagnosis is made of."""

from dataclasses import dataclass
from typing import Any, SupportsIndex

import numpy as np

from lassodual.model import Model
from lassodual.results import Word


class Cause(Word):
    ALPHA_TIMES_N = "alpha-times-n"
    ALPHA_TIMES_2 = "alpha-times-2"
    OTHER_ALPHA = "other-alpha"
    OTHER_RIDGE = "other-ridge"
    OTHER_LOSS = "other-loss"
    STANDARDISED = "standardised"
    INTERCEPT_FITTED = "intercept-fitted"
    INTERCEPT_MISSING = "intercept-missing"
    INTERCEPT_PENALISED = "intercept-penalised"
    WRONG_INTERCEPT = "wrong-intercept"
    KEYWORD_IGNORED = "keyword-ignored"
    OPPOSITE_SIGN = "opposite-sign"
    INTERPOLATED = "interpolated"
    NEAR_MISS = "near-miss"
    ALL_ZERO = "all-zero"
    MISSING_COLUMN = "missing-column"
    STOPPED_EARLY = "stopped-early"
    FLOAT32 = "float32"
    NOT_FINITE = "not-finite"
    INFEASIBLE = "infeasible"
    UNEXPLAINED = "unexplained"
    UNDECIDED = "undecided"
    DUAL_SIGN = "dual-sign"
    DUAL_INFEASIBLE = "dual-infeasible"
    DUAL_SUBOPTIMAL = "dual-suboptimal"
    GAP_TOO_SMALL = "gap-too-small"


@dataclass(frozen=True)
class Finding:
    """`factor` is the multiple of α for which the answer is optimal, where that is the cause."""

    cause: Cause
    text: str
    factor: float | None = None


def column(model: Model, j: SupportsIndex) -> str:
    names = model.design.names
    return f"column {int(j) if names is None else names[j]!r}"


def listed(*values: Any) -> list[str]:
    """Numbers or vectors, with as many digits as tell them apart."""
    for digits in (6, 10, 17):
        texts = [", ".join(f"{entry:.{digits}g}" for entry in np.ravel(each)) for each in values]
        if len(set(texts)) == len(texts):
            break
    return texts
