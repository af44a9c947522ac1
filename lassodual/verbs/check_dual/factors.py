"""A number that explains one instance, as a rule that may explain them all."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from scipy.optimize import brentq

from lassodual.verbs.check_dual.optimum import Unusable, close
from lassodual.verbs.check_dual.trials import Trial

# A wrong factor is looked for between this and its reciprocal.
LARGEST_FACTOR = 100.0
ROWS = ", where n is the number of rows"


class Factor(NamedTuple):
    """`multiple·n**power`, for the number of rows `n`."""

    multiple: float
    power: int = 0

    def at(self, trial: Trial) -> float:
        return float(self.multiple * float(len(trial.y)) ** self.power)

    @property
    def inverse(self) -> "Factor":
        return Factor(1 / self.multiple, -self.power)

    @property
    def legend(self) -> str:
        return ROWS * bool(self.power)

    def times(self, symbol: str) -> str:
        if self.power >= 0:
            return f"{self}·{symbol}"
        return f"{self}".replace("1/", f"{symbol}/") if self.multiple == 1 else f"{self}·{symbol}"

    def __str__(self) -> str:
        number = f"{self.multiple:.6g}"
        if self.power > 0:
            return "n" if self.multiple == 1 else f"{number}n"
        return f"{number}/n" if self.power else number


def rules(factor: float, trial: Trial) -> Iterator[Factor]:
    """Only instances of another size tell a number from a multiple of `n`."""
    if not close(factor, 1.0):
        yield Factor(factor)
    for power in (1, -1):
        for multiple in (1.0, 2.0, 0.5):
            if close(factor, (rule := Factor(multiple, power)).at(trial), 100 * factor):
                yield rule


def solving(excess: Callable[[float], float], trial: Trial) -> Iterator[Factor]:
    """The rules for a factor at which `excess` is zero on that instance, if one is found."""
    for far in (LARGEST_FACTOR, 1 / LARGEST_FACTOR):
        # It may not change sign there, or the factor may leave no convex problem.
        with suppress(ValueError, RuntimeError, Unusable):
            yield from rules(brentq(excess, 1.0, far, rtol=1e-9, maxiter=40), trial)
