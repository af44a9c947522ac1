"""Solve a linear system exactly by Dixon's p-adic lifting (1982), in steps that are all short.

FLINT's own solver is one call, which Ctrl-C cannot end. Here the digits are so small that each
step is a product of floats with no rounding.
"""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, fmpz, fmpz_mat, fmpz_poly, nmod_mat

from lassodual import memory
from lassodual.certify.checker import random_prime

# A system that is singular modulo this many random primes is taken to be singular.
PRIMES_TRIED = 3
# Small solutions are looked for after this many digits, and then after each tripling.
FIRST_LOOK = 8
# The solution is multiplied back in this many rows at a time.
ROWS_AT_ONCE = 32


def _whole_rows(rows: Any) -> Any:
    """Rows of rationals, each scaled to the least whole numbers."""
    whole = np.empty(rows.shape, dtype=object)
    for i, row in enumerate(rows):
        numerators, _ = fmpq_mat([row.tolist()]).numer_denom()
        whole[i] = list(map(int, numerators.entries()))
    return whole


def _digits(whole: Any, prime: int) -> Any:
    """The digits in base `prime`, lowest first, each at most half of it in size."""
    count = max(entry.bit_length() for entry in whole.flat) // (prime.bit_length() - 1) + 2
    memory.require(8 * count * whole.size, f"An exact system of order {len(whole)}")
    digits: list[Any] = []
    while not digits or whole.any():
        whole = whole + prime // 2
        digits.append((whole % prime).astype(float) - prime // 2)
        whole = whole // prime
    return np.array(digits)


def _inverse(system: Any) -> tuple[int, Any]:
    """A prime so small that a row's products of digits sum to under 2⁵³, and the inverse."""
    for _ in range(PRIMES_TRIED):
        prime = random_prime((55 - len(system).bit_length()) // 2)
        try:
            inverse = nmod_mat((system % prime).tolist(), prime).inv()
        except ZeroDivisionError:
            continue
        entries = np.fromiter(map(int, inverse.entries()), np.int64).reshape(system.shape)
        return prime, _balanced(entries, prime)
    raise ZeroDivisionError("the system is singular")


def _balanced(entries: Any, prime: int) -> Any:
    return ((entries + prime // 2) % prime - prime // 2).astype(float)


def _lifted(system: Any, sides: Any, prime: int, inverse: Any) -> Iterator[Any]:
    """The solution's digits. `rest` holds those of what is left of the right-hand sides."""
    digits, given = _digits(system, prime), _digits(sides, prime)
    stacked = digits.reshape(-1, len(system))
    rest = np.zeros((max(len(digits), len(given)) + 1, *sides.shape), np.int64)
    rest[: len(given)] = given
    while True:
        digit = _balanced((inverse @ _balanced(rest[0], prime)).astype(np.int64), prime)
        yield digit
        rest[: len(digits)] -= (stacked @ digit).astype(np.int64).reshape(-1, *sides.shape)
        rest, kept = np.divmod(rest, prime)
        rest[:-1] += kept[1:]


def _denominator(residue: Any, modulus: Any, bound: Any) -> Any:
    """The least `d` for which Euclid's algorithm brings `d·residue` under the bound."""
    a, b, u, v = modulus, residue % modulus, fmpz(0), fmpz(1)
    while b > bound:
        quotient, remainder = divmod(a, b)
        a, b, u, v = b, remainder, v, u - quotient * v
    return abs(v)


def _fractions(digits: Any, prime: int) -> tuple[list[Any], Any] | None:
    """The numerators over one denominator, if there are digits enough."""
    modulus, common, found = fmpz(prime) ** len(digits), fmpz(1), []
    bound, half = (modulus // 2).isqrt(), modulus // 2
    for own in digits.reshape(len(digits), -1).T:
        residue = fmpz_poly(own.astype(np.int64).tolist())(fmpz(prime))
        numerator = (residue * common + half) % modulus - half
        if abs(numerator) > bound:
            common *= (more := _denominator(numerator, modulus, bound))
            numerator = (numerator * more + half) % modulus - half
        if common > bound:
            return None
        found.append((numerator, common))
    return [numerator * (common // own) for numerator, own in found], common


def solve(system: Any, sides: Any) -> Any:
    """For object arrays of `fmpq`. Raises `ZeroDivisionError` if the system is singular."""
    order = len(system)
    whole = _whole_rows(np.hstack([system, sides]))
    # Columns in very different units would make every row long.
    factors = np.array([math.gcd(*column) or 1 for column in whole.T], dtype=object)
    whole //= factors
    system, sides = whole[:, :order], whole[:, order:]
    prime, inverse = _inverse(system)
    # Hadamard's bound on the determinants of Cramer's rule.
    bits = [sum(entry * entry for entry in column).bit_length() / 2 for column in whole.T]
    most = sum(bits[:order]) + max(0, max(bits[order:]) - min(bits[:order]))
    enough = math.ceil((2 * most + 2) / math.log2(prime))
    looks = [enough // 3**times for times in range(enough.bit_length(), -1, -1)]
    stream, digits = _lifted(system, sides, prime, inverse), list[Any]()
    for count in (look for look in looks if look >= min(FIRST_LOOK, enough)):
        digits += islice(stream, count - len(digits))
        if (found := _fractions(np.array(digits), prime)) is None:
            continue
        numerators, common = found
        if count == enough or _solves(system, sides, numerators, common):
            x = np.array([fmpq(numerator, common) for numerator in numerators], dtype=object)
            return x.reshape(sides.shape) * factors[order:] / factors[:order, None]
    raise ZeroDivisionError("the system has no solution within Hadamard's bound")


def _solves(system: Any, sides: Any, numerators: list[Any], common: Any) -> bool:
    x = fmpz_mat(*sides.shape, numerators)
    blocks = (slice(start, start + ROWS_AT_ONCE) for start in range(0, len(system), ROWS_AT_ONCE))
    return all(
        fmpz_mat(system[rows].tolist()) * x == fmpz_mat(sides[rows].tolist()) * common
        for rows in blocks
    )
