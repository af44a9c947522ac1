"""Each objective in 120-digit decimals, from its definition and with no code of the library."""

from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np

decimals = np.frompyfunc(lambda number: Decimal(float(number)), 1, 1)
exp, ln, sqrt = (np.frompyfunc(each, 1, 1) for each in (Decimal.exp, Decimal.ln, Decimal.sqrt))
ZERO, ONE = Decimal(0), Decimal(1)


def log_sum_exp(z):
    peaks = z.max(axis=1)
    return peaks + ln(exp(z - peaks[:, None]).sum(axis=1))


def indicators(y):
    return decimals(np.asarray(y)[:, None] == np.unique(y))


def logistic(z, y):
    labels = decimals(np.ravel(y) == max(np.max(y), 1))
    return log_sum_exp(np.column_stack([z.ravel(), 0 * labels])) - labels * z.ravel()


def huber(z, y, delta):
    r, delta = abs(decimals(y) - z), decimals(delta)
    return np.where(r <= delta, r * r / 2, delta * r - delta * delta / 2)


def quantile(z, y, tau):
    r, tau = decimals(y) - z, decimals(tau)
    return np.maximum(tau * r, (tau - 1) * r)


def poisson(z, y):
    y = decimals(y)
    return exp(z) - y * z - y + y * ln(np.where(y > 0, y, ONE))


LOSSES = {
    "squared": lambda z, y: (z - decimals(y)) ** 2 / 2,
    "sqrt": lambda z, y: (z - decimals(y)) ** 2,
    "logistic": logistic,
    "multinomial": lambda z, y: log_sum_exp(z) - (z * indicators(y)).sum(axis=1),
    "poisson": poisson,
    "huber": huber,
    "quantile": quantile,
}


def loss_value(loss, z, y, s):
    if loss.name in LOSSES:
        rows = LOSSES[loss.name](z, y, **loss.parameters)
    else:
        # A loss with no definition above is judged by its own values in floats.
        rows = decimals(loss.values(z.astype(float), loss.response(y).y.value))
    total = decimals(s) @ rows.reshape(len(z), -1).sum(axis=1)
    return total.sqrt() if loss.name == "sqrt" else total


def penalty_value(penalty, x, weights):
    x = x.reshape(len(x), -1)
    if penalty.name == "slope":
        return decimals(penalty.parameters["sequence"]) @ np.sort(abs(x).ravel())[::-1]
    if penalty.name == "l1":
        sizes = abs(x).sum(axis=1)
    else:
        groups = penalty.parameters.get("groups", range(len(x)))
        sizes = np.array([(x[group] ** 2).sum().sqrt() for group in groups])
    return sizes.sum() if weights is None else decimals(weights)[sizes > 0] @ sizes[sizes > 0]


def objective(A, y, alpha, loss, penalty, x, b, **keywords):
    """`P(x, b)`, for a loss and a penalty that are built, and the keywords of `regression`."""
    assert not (keywords.get("positive") and (x < 0).any())
    assert keywords.get("intercept") or not np.any(b)
    with localcontext(prec=120):
        x = decimals(x)
        z = decimals(A.toarray() if hasattr(A, "toarray") else A) @ x + decimals(b)
        total = loss_value(loss, z, y, keywords.get("sample_weight", np.ones(len(z))))
        total += decimals(alpha) * penalty_value(penalty, x, keywords.get("weights"))
        return Fraction(total + decimals(keywords.get("l2", 0)) * (x * x).sum() / 2)
