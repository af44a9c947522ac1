"""Why a conjugate is what it is: one clause for each rule and function that it is built from."""

from collections.abc import Iterator

from lassodual import functions as F
from lassodual.functions.rules.reweighted import Reweighted

CLAUSES: list[tuple[type | tuple[type, ...], str]] = [
    (F.Norm, "a norm gives the indicator of the dual norm's ball"),
    (F.Shift, "a shift becomes a linear term"),
    (F.Tilt, "a linear term becomes a shift"),
    (F.Scale, "a factor divides the argument and multiplies the value"),
    (F.Perspective, "a perspective becomes a factor"),
    (F.Stretch, "a stretch is inverted"),
    (F.AddConstant, "a constant changes sign"),
    (Reweighted, "a weight divides its entry and multiplies its term"),
    (F.Separable, "separate blocks are conjugated one by one"),
    (F.Indicator, "an indicator gives its set's support function"),
    ((F.BoxSupport, F.PolyhedronSupport, F.Linear, F.Quantile), "a support function gives its set"),
    (F.Squared, "half a squared norm gives half the squared dual norm"),
    (
        (F.SquaredNorm, F.DualSquaredNorm, F.Quadratic, F.InverseQuadratic),
        "a quadratic gives the quadratic of inverse curvature",
    ),
    (
        (F.ElasticNet, F.SquaredExcess, F.Huber, F.HuberConjugate, F.Hinge, F.HingeConjugate),
        "the supremum is taken entry by entry, on each side of the kinks",
    ),
    (
        (
            F.Logistic,
            F.BinaryEntropy,
            F.Exp,
            F.Entropy,
            F.PoissonDeviance,
            F.LogSumExp,
            F.Power,
            F.NegativeLog,
        ),
        "the supremum is where each entry's derivative is zero",
    ),
]
# More than this would not be one line.
MOST_CLAUSES = 3


def _clauses(h: F.Function) -> Iterator[str]:
    if isinstance(h, F.Scale) and isinstance(h.inner, F.Norm):
        yield "a multiple of a norm gives the indicator of the dual norm's ball of that radius"
        return
    known = (clause for kind, clause in CLAUSES if isinstance(h, kind))
    yield next(known, "the function states its own conjugate")
    for inner in h.parts if isinstance(h, F.Separable) else [getattr(h, "inner", None)]:
        if isinstance(inner, F.Function):
            yield from _clauses(inner)


def why_conjugate(h: F.Function) -> str:
    clauses = list(dict.fromkeys(_clauses(h)))
    if len(clauses) > MOST_CLAUSES:
        clauses[MOST_CLAUSES - 1 :] = ["and so on inwards"]
    sentence = "; ".join(clauses)
    return f"{sentence[0].upper()}{sentence[1:]}."
