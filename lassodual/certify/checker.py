"""Check a lassodual certificate, with the standard library alone.

This file runs by itself: `python checker.py CERTIFICATE.json`. It solves nothing. It confirms
the optimality conditions exactly, and for each range a point that reaches its end and multipliers
that forbid going further. Floats only clear the columns that are far from their limits.
"""

import base64
import hashlib
import json
import math
import re
import secrets
import struct
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import repeat
from operator import mul
from pathlib import Path
from typing import Any, NamedTuple

FORMAT, VERSIONS = "lassodual-certificate", (1, 2)
EPSILON, TINY = 2.0**-52, 2.0**-1074
# More than underflow can take from a number, even from the root of a square that underflowed.
PAD = 2.0**-500
# A sum of a million products of two residues, modulo a prime of 30 bits, fits in these bytes.
PRIME_BITS, RESIDUE_BYTES = 30, 10
# A random prime of that size divides a minor of a million bits less than once in a hundred draws.
PRIMES_TRIED = 6
# However Python is set up, it reads integers of this many digits.
DIGITS = 640

# Sparse vectors, by index.
Vector = dict[int, Any]


@dataclass(frozen=True)
class Checked:
    """`verdict` is "pass" or "fail". It is true in a condition only if it passed."""

    verdict: str
    reason: str

    @property
    def valid(self) -> bool:
        return self.verdict == "pass"

    def __bool__(self) -> bool:
        return self.valid

    def to_json(self) -> str:
        return json.dumps(vars(self))


class Rejected(ValueError):
    """A claim does not follow from its witnesses."""


def need(condition: Any, reason: str) -> None:
    if not condition:
        raise Rejected(reason)


@lru_cache(64)
def cofactors(d: int, e: int) -> tuple[int, int]:
    """The least factors that bring two denominators to a common one."""
    shared = math.gcd(d, e)
    return e // shared, d // shared


@dataclass(frozen=True, eq=False, slots=True)
class Real:
    """`(a + b·√q)/d` in integers, where `d > 0` and `q` is no square.

    It is not kept in lowest terms, which for long numbers would cost more than all else.
    """

    a: Any
    b: Any = 0
    d: Any = 1

    @staticmethod
    def of(rational: Any) -> "Real":
        numerator, denominator = rational.as_integer_ratio()
        return Real(numerator, 0, denominator)

    def as_integer_ratio(self) -> tuple[int, int]:
        need(not self.b, "a number must be rational")
        return self.a, self.d

    def __add__(self, other: "Real") -> "Real":
        u, v = (1, 1) if self.d == other.d else cofactors(self.d, other.d)
        return Real(self.a * u + other.a * v, self.b * u + other.b * v, self.d * u)

    def __sub__(self, other: "Real") -> "Real":
        return self + other * -1

    def __mul__(self, rational: Any) -> "Real":
        numerator, denominator = rational.as_integer_ratio()
        return Real(self.a * numerator, self.b * numerator, self.d * denominator)

    def __bool__(self) -> bool:
        return bool(self.a or self.b)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Real) and not self - other

    def times(self, other: "Real", q: int) -> "Real":
        a, b = self.a * other.a + self.b * other.b * q, self.a * other.b + self.b * other.a
        return Real(a, b, self.d * other.d)

    def sign(self, q: int) -> int:
        larger = self.a if not self.b or self.a**2 > self.b**2 * q else self.b
        return int(larger > 0) - int(larger < 0)

    def terms(self, q: int) -> tuple[float, float]:
        """Its rational and its irrational term, each within `EPSILON` of its size, plus `PAD`."""
        try:
            root = math.sqrt(int(self.b**2 * q) / int(self.d**2)) if self.b else 0.0
            return int(self.a) / int(self.d), root if self.b > 0 else -root
        except OverflowError:
            return math.inf, 0.0


ZERO, ONE = Real(0), Real(1)


def whole(vector: Vector) -> tuple[Vector, int]:
    """The numerators of rationals over a common denominator, and that denominator."""
    ratios = [entry.as_integer_ratio() for entry in vector.values()]
    common = math.lcm(*{d for _, d in ratios})
    return dict(zip(vector, [n * (common // d) for n, d in ratios], strict=True)), common


def shared(vector: Vector) -> Vector:
    """The same vector of `Real`, with one denominator."""
    common = 1
    for entry in vector.values():
        common *= cofactors(common, entry.d)[0]
    return {i: Real(v.a * (u := common // v.d), v.b * u, common) for i, v in vector.items()}


def products(rows: Iterable[Vector], vector: Vector) -> list[Real]:
    """The inner product of each rational row with a vector of `Real`."""
    vector = shared(vector)
    common = next(iter(vector.values()), ONE).d
    parts = {i: v.a for i, v in vector.items() if v.a}, {i: v.b for i, v in vector.items() if v.b}

    def product(row: Vector) -> Real:
        row, scale = whole(row)
        a, b = (
            sum(map(mul, map(part.get, row, repeat(0)), row.values())) if part else 0
            for part in parts
        )
        return Real(a, b, common * scale)

    return [product(row) if any(parts) else ZERO for row in rows]


def combine(vectors: Any, factors: Vector) -> Vector:
    """`Σ factors[k]·vectors[k]`, without its zeros."""
    rows: dict[int, Vector] = {}
    for k in factors:
        for i, entry in vectors[k].items():
            rows.setdefault(i, {})[k] = entry
    sums = zip(rows, products(rows.values(), factors), strict=True)
    return {i: entry for i, entry in sums if entry}


def random_prime(bits: int) -> int:
    """Drawn at random, since any fixed prime divides somebody's data."""
    while True:
        n = secrets.randbits(bits - 1) | 1 << (bits - 1) | 1
        powers = (pow(base, n // 2, n) for base in (2, 3, 5, 7, 11, 13, 17, 19))
        # Euler's test, which only a prime passes in practice. No proof needs `n` to be one.
        if next(powers) == n - 1 and all(power in (1, n - 1) for power in powers):
            return n


def independent(vectors: list[Vector], size: int, prime: int) -> bool:
    """True only of independent vectors: a minor of the first rows is a unit modulo the prime.

    A vector's residues stand side by side in one integer, so one product scales them all.
    """
    width, mask = RESIDUE_BYTES, 256**RESIDUE_BYTES - 1

    def pack(entries: Iterable[int]) -> int:
        parts = [int(entry % prime).to_bytes(width, "little") for entry in entries]
        return int.from_bytes(b"".join(parts), "little")

    pivots: list[tuple[int, int]] = []
    for full in vectors:
        vector, _ = whole({i: entry for i, entry in full.items() if i < size})
        row = pack(map(vector.get, range(size), repeat(0)))
        for shift, pivot in pivots:
            row += ((row >> shift) & mask) % prime * pivot
        raw = row.to_bytes(width * size, "little")
        left = [int.from_bytes(raw[i : i + width], "little") for i in range(0, len(raw), width)]
        place = next((i for i, entry in enumerate(left) if entry % prime), None)
        if place is None:
            return False
        factor = pow(-left[place], -1, prime)
        pivots.append((8 * width * place, pack(entry * factor for entry in left)))
    return True


def inside(found: Any, peak: Any, size: float, rows: int, alpha: float, weight: Any) -> Any:
    """Whether a product `A_jᵀp` that floats `found` is surely under `α·w_j`. It takes arrays too.

    `peak` and `size` are dual norms of the column and of the terms of `p`, or more. A sum of n
    products errs by under `n·EPSILON/2` of their sizes. The rest covers the rounding of the data
    and of these lines. If a sum overflowed, so does the error. `TINY` is for fractions whose
    floats are subnormal.
    """
    error = 2 * peak * size * (rows + 8) * EPSILON + PAD * rows * (1 + peak) * (1 + size)
    return found + error < (alpha - TINY) * (weight - TINY)


class Instance(NamedTuple):
    """Numbers are integers, floats or fractions. A column is its rows and its entries there."""

    sqrt: bool
    columns: Any
    y: Sequence[Any]
    alpha: Any
    weights: Sequence[Any]
    l2: Any
    sample_weight: Sequence[Any]
    gain: Any
    positive: bool
    intercept: bool
    offset: Any = 0


class Ranges(NamedTuple):
    """`ends[j, ±1]` is how far coefficient `j` goes, or `None` if without end; zeros are absent.

    `signs` has each coefficient that is ever nonzero, with 0 if it takes both signs.
    """

    ends: dict[tuple[int, int], Any]
    signs: dict[int, int]
    unique: bool


class Claim:
    """The variables are `x`, then the intercept at index `cols`, then `σ` at `cols + 1`."""

    def __init__(self, instance: Instance, q: int, with_ranges: bool) -> None:
        need(not q or math.isqrt(q) ** 2 != q, "the radicand is a square")
        self.instance, self.q, self.with_ranges = instance, q, with_ranges
        self.rows, self.cols = len(instance.y), len(instance.columns)

    def doubtful(self, p: list[float], size: float) -> Iterable[int]:
        """The columns that floats do not show to be strictly within their limits."""
        data = self.instance
        for j, (rows, entries) in enumerate(data.columns):
            try:
                found = sum(map(mul, entries, map(p.__getitem__, rows)))
                reach = found if data.positive else abs(found)
                peak = float(max(map(abs, entries), default=0))
                if inside(reach, peak, size, self.rows, float(data.alpha), float(data.weights[j])):
                    continue
            except OverflowError:
                pass
            yield j

    def check_solution(self, x: Vector, b: Real, p: list[Real], sigma: Any) -> Real:
        """The KKT conditions, which prove that `x` and `p` are optimal. Returns the value."""
        data, q, cols = self.instance, self.q, self.cols
        need(len(p) == self.rows and all(0 <= j < cols for j in x), "an index is wrong")
        terms = [entry.terms(q) for entry in p]
        size = sum(abs(u) + abs(v) for u, v in terms)
        # A p of zero breaks no limit, and only the ranges ask which limits it meets.
        matter = self.with_ranges or any(p)
        examined = sorted({*x, *(self.doubtful([u + v for u, v in terms], size) if matter else ())})
        self.columns = {j: dict(zip(*data.columns[j], strict=True)) for j in examined}
        self.columns[cols] = dict.fromkeys(range(self.rows), 1)
        self.z = z = shared({j: entry for j, entry in (x | {cols: b}).items() if entry})
        self.p = shared(dict(enumerate(p)))
        p, fit = list(self.p.values()), combine(self.columns, z)
        r = [Real.of(entry) - fit.get(i, ZERO) for i, entry in enumerate(data.y)]
        if data.sqrt:
            self.room = (ONE - sum((v.times(v, q) for v in p), ZERO)).sign(q)
            need(self.room >= 0 and sigma.sign(q) >= 0, "‖p‖ is over 1, or σ is negative")
            need(self.room == 0 or not sigma, "‖p‖ is under 1 while σ is not 0")
            need(r == [v.times(sigma, q) for v in p], "the residual is not σp")
            z[cols + 1] = sigma
        else:
            need(sigma is None, "the squared loss has no σ")
            weighted = [v * s * data.gain for v, s in zip(r, data.sample_weight, strict=True)]
            need(p == weighted, "p is not the residual")
        *found, balance, gained = products(
            [*self.columns.values(), dict(enumerate(data.y))], self.p
        )
        need(not (balance if data.intercept else b), "the intercept is not optimal")
        # The variables that may be nonzero in a solution, with their signs; 0 allows both.
        self.signs, prices = {cols: 0} if data.intercept else {}, {}
        for j, correlation in zip(examined, found, strict=True):
            own, bound = z.get(j, ZERO), Real.of(data.alpha) * data.weights[j]
            slope = correlation - own * data.l2
            sign = 1 if data.positive else slope.sign(q)
            slack = (bound - slope * sign).sign(q)
            need(slack >= 0, f"p breaks the dual constraint of column {j}")
            if slack == 0:
                self.signs[j], prices[j] = sign, bound * sign
            if own:
                need(slack == 0 and own.sign(q) * sign >= 0, f"coefficient {j} is not optimal")
        (penalty,) = products([prices], z)
        # By the conditions above, yᵀp = rᵀp + penalty + l2·‖x‖².
        value = sigma + penalty if data.sqrt else (gained + penalty) * Fraction(1, 2)
        return value + Real.of(data.offset)

    def check_kernel(self, kernel: dict[int, Vector]) -> None:
        """That `kernel` spans the moves from this solution that keep `Ax + b + σp` as it is."""
        self.kernel, s = kernel, self.instance.sample_weight
        if self.instance.l2:
            need(not kernel, "with l2 > 0 the solution is unique")
            return
        # The irrational part of p is orthogonal to the tight columns, so σ moves only without one.
        if self.instance.sqrt and self.room == 0 and not any(v.b for v in self.p.values()):
            self.columns[self.cols + 1], self.signs[self.cols + 1] = self.p, 1
        tight = {j: {i: v for i, v in self.columns[j].items() if s[i]} for j in self.signs}
        for lead, vector in kernel.items():
            leads = {i: vector[i] for i in vector.keys() & kernel.keys()}
            need(leads == {lead: ONE} and vector.keys() <= tight.keys(), "the kernel is malformed")
            need(not combine(tight, vector), "a kernel vector changes the fit")
        others = [column for j, column in tight.items() if j not in kernel]
        # The first rows often suffice, and are quicker.
        sizes = [min(self.rows, len(others)), *[self.rows] * PRIMES_TRIED]
        shown = any(independent(others, size, random_prime(PRIME_BITS)) for size in sizes)
        need(shown, "the kernel is not shown to be complete")

    def check_move(self, move: Vector, start: Vector) -> None:
        """That a move is in the kernel, and keeps every sign when it is added to `start`."""
        spanned = combine(self.kernel, {i: move[i] for i in move.keys() & self.kernel.keys()})
        need(move == spanned, "a move changes the fit")
        kept = ((start.get(i, ZERO) + v).sign(self.q) * self.signs[i] >= 0 for i, v in move.items())
        need(all(kept), "a move breaks a sign")

    def check_ranges(self, kernel: Any, rays: Iterable[Vector], extremes: Iterable[Any]) -> Ranges:
        """What the witnesses prove of all solutions, once `check_solution` has passed."""
        self.check_kernel(kernel)
        z, q, moving = self.z, self.q, set().union(*kernel.values())
        ends: Any = {(j, side): z[j] for j in z.keys() - moving for side in (-1, 1)}
        for ray in rays:
            self.check_move(ray, {})
            ends.update({(j, step.sign(q)): None for j, step in ray.items()})
        for j, side, move, multipliers in extremes:
            need(j in range(self.cols) and side in (-1, 1), "an extreme has no place or direction")
            self.check_move(move, z)
            # No move changes side·x_j + Σ μ_i·sign_i·z_i, so side·x_j peaks where the Σ is 0.
            slope = {j: Real.of(side)}
            for i, mu in multipliers.items():
                at_bound = not z.get(i, ZERO) + move.get(i, ZERO)
                need(mu.sign(q) > 0 and at_bound, "a multiplier is not allowed")
                slope[i] = slope.get(i, ZERO) + mu * self.signs[i]
            touched = [v for v in kernel.values() if not v.keys().isdisjoint(slope)]
            need(not any(products(touched, slope)), f"coefficient {j} may go further")
            ends[j, side] = z.get(j, ZERO) + move.get(j, ZERO)
        places = [(j, side) for j in sorted(moving | z.keys()) if j < self.cols for side in (-1, 1)]
        need(all(place in ends for place in places), "a range is not proved")
        ends, signs = {place: ends[place] for place in places}, dict[int, int]()
        for (j, side), end in ends.items():
            if end is None or end.sign(q) == side:
                signs[j] = signs.get(j, 0) + side
        return Ranges(ends, signs, all(end == z.get(j, ZERO) for (j, _), end in ends.items()))


def digest(document: dict[str, Any]) -> str:
    content = {key: entry for key, entry in document.items() if key != "sha256"}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def fields(document: dict[str, Any], names: str) -> list[Any]:
    need(document.keys() == set(names.split()), f"expected exactly the fields {names}")
    return [document[name] for name in names.split()]


@lru_cache(256)
def integer(digits: str) -> int:
    if len(digits) <= DIGITS:
        return int(digits)
    half = len(digits) // 2
    return integer(digits[:-half]) * power_of_ten(half) + integer(digits[-half:])


@lru_cache(256)
def power_of_ten(exponent: int) -> int:
    return int(10**exponent)


def rational(entry: Any) -> Real:
    if type(entry) in (int, float):
        return Real.of(entry)
    parts: Any = re.fullmatch(r"(-?)([0-9]+)(?:/(0*[1-9][0-9]*))?", entry)
    need(parts, "a number is not of the form n/d")
    return Real(integer(parts[2]) * (-1 if parts[1] else 1), 0, integer(parts[3] or "1"))


def datum(entry: Any) -> Any:
    if type(entry) is float and math.isfinite(entry):
        return entry
    return Fraction(*rational(entry).as_integer_ratio())


def sparse(entries: dict[str, Any], size: int, read: Any = rational) -> Vector:
    vector = dict(zip(map(int, entries), map(read, entries.values()), strict=True))
    within = not vector or (min(vector) >= 0 and max(vector) < size)
    need(len(vector) == len(entries) and within, "an index is wrong")
    return vector


def dense(entries: list[Any], size: int, read: Any = datum) -> list[Any]:
    need(type(entries) is list and len(entries) == size, "a vector has the wrong length")
    return [read(entry) for entry in entries]


def read_instance(instance: Any, version: int) -> Instance:
    names = "loss columns y alpha weights l2 sample_weight gain positive intercept"
    loss, columns, y, alpha, w, l2, s, gain, positive, intercept, *offset = fields(
        instance, names + " offset" * (version > 1)
    )
    rows, cols, sqrt = len(y), len(columns), loss == "sqrt"
    alpha, l2, gain, *offset = map(datum, (alpha, l2, gain, *offset))
    need(loss in ("squared", "sqrt"), "the loss is unknown")
    need(type(positive) is type(intercept) is bool, "positive and intercept must be booleans")
    need(not sqrt or (s, gain, l2) == (None, 1, 0), "sqrt has a keyword")
    w = [1] * cols if w is None else dense(w, cols)
    s = [1] * rows if s is None else dense(s, rows)
    need(min(alpha, l2, *w, *s) >= 0 and gain > 0, "a weight is negative")

    def column(written: Any) -> tuple[Any, Any]:
        if version == 1 or type(written) is not str:
            vector = sparse(written, rows, datum)
            return vector.keys(), vector.values()
        entries = struct.unpack(f"<{rows}d", base64.b64decode(written, validate=True))
        need(all(map(math.isfinite, entries)), "an entry is not finite")
        return range(rows), entries

    columns, y = dense(columns, cols, column), dense(y, rows)
    return Instance(sqrt, columns, y, alpha, w, l2, s, gain, positive, intercept, *offset)


def check_claims(instance: Instance, radicand: Any, solution: Any, every: Any) -> None:
    root = ZERO if radicand is None else rational(radicand)
    need(radicand is None or root.a > 0, "the radicand is not positive")
    # √(n/m) = √(nm)/m.
    claim, cols = Claim(instance, root.a * root.d, every is not None), len(instance.columns)

    def real(entry: Any) -> Any:
        if not (root and type(entry) is list):
            return None if entry is None else rational(entry)
        a, b = dense(entry, 2, rational)
        return a + Real(0, b.a, b.d * root.d)

    def vector(entries: Any, read: Any = real) -> Vector:
        return sparse(entries, cols + 2, read)

    value, x, b, p, sigma = fields(solution, "value x intercept p sigma")
    x, b, p = dense(x, cols, real), real(b), dense(p, claim.rows, real)
    need(all(entry is not None for entry in (*x, b)), "a number is missing")
    found = claim.check_solution({j: v for j, v in enumerate(x) if v}, b, p, real(sigma))
    need(real(value) == found, "the value is not the objective at x")
    if every is None:
        return
    names = "unique support signs x_lower x_upper kernel rays extremes"
    unique, support, signs, lower, upper, kernel, rays, extremes = fields(every, names)
    extremes = [fields(each, "column direction move multipliers") for each in extremes]
    ranges = claim.check_ranges(
        vector(kernel, lambda entries: vector(entries, rational)),
        map(vector, rays),
        [(j, side, vector(move), vector(mu, rational)) for j, side, move, mu in extremes],
    )
    for side, claimed in ((-1, lower), (1, upper)):
        proved = [ranges.ends.get((j, side), ZERO) for j in range(cols)]
        need(dense(claimed, cols, real) == proved, "a range is not proved")
    need(support == list(ranges.signs), "the support is wrong")
    need(signs == [ranges.signs.get(j, 0) for j in range(cols)], "the signs are wrong")
    need(unique is ranges.unique, "the claim of uniqueness is wrong")


def check_certificate(certificate: Any) -> Checked:
    """Check a certificate, given as a path, as JSON text, as a dict or as the object itself."""
    try:
        if hasattr(certificate, "to_dict"):
            certificate = certificate.to_dict()
        if not isinstance(certificate, dict):
            is_text = isinstance(certificate, str) and certificate.lstrip().startswith("{")
            certificate = json.loads(certificate if is_text else Path(certificate).read_bytes())
        need(certificate.get("format") == FORMAT, "it is not a lassodual certificate")
        need(certificate.get("version") in VERSIONS, "this checker reads only versions 1 and 2")
        names = "instance version radicand solution all_solutions sha256 format"
        instance, version, radicand, solution, every, sha256, _ = fields(certificate, names)
        check_claims(read_instance(instance, version), radicand, solution, every)
        need(sha256 == digest(certificate), "its content does not match its digest")
    except (OSError, ValueError, struct.error) as error:
        return Checked("fail", f"Rejected: {error}.")
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError) as error:
        return Checked("fail", f"Rejected: it is malformed ({error!r}).")
    ranges = "" if every is None else ", and the claims about all solutions hold"
    return Checked("pass", f"x and p are optimal, with the stated value{ranges}.")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        print("usage: python checker.py CERTIFICATE.json", file=sys.stderr)
        sys.exit(2)
    checked = check_certificate(Path(sys.argv[1]))
    print(f"{checked.verdict}: {checked.reason}")
    sys.exit(not checked)
