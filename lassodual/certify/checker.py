"""Check a lassodual certificate in exact arithmetic, with the standard library alone.

This file runs by itself: `python checker.py CERTIFICATE.json`. It solves nothing. It confirms
the optimality conditions, and for each range a point that reaches its end and multipliers
that forbid going further.
"""

import hashlib
import json
import math
import re
import sys
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

FORMAT, VERSION = "lassodual-certificate", 1
# Integer vectors that are independent modulo a prime are independent.
PRIME = 10**18 + 9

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


@dataclass(frozen=True)
class Real:
    """`a + b·√q`, where `q` is no square, so that equal numbers have equal parts."""

    a: Any
    b: Any = 0

    def __add__(self, other: "Real") -> "Real":
        return Real(self.a + other.a, self.b + other.b)

    def __sub__(self, other: "Real") -> "Real":
        return Real(self.a - other.a, self.b - other.b)

    def __mul__(self, rational: Any) -> "Real":
        return Real(self.a * rational, self.b * rational)

    def times(self, other: "Real", q: Fraction) -> "Real":
        return Real(self.a * other.a + self.b * other.b * q, self.a * other.b + self.b * other.a)

    def sign(self, q: Fraction) -> int:
        larger = self.a if not self.b or self.a**2 > self.b**2 * q else self.b
        return int(larger > 0) - int(larger < 0)


ZERO = Real(0)


def need(condition: Any, reason: str) -> None:
    if not condition:
        raise ValueError(reason)


def digest(document: dict[str, Any]) -> str:
    content = {key: entry for key, entry in document.items() if key != "sha256"}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def fields(document: dict[str, Any], names: str) -> list[Any]:
    need(document.keys() == set(names.split()), f"expected exactly the fields {names}")
    return [document[name] for name in names.split()]


def rational(entry: Any) -> Fraction:
    if type(entry) in (int, float):
        return Fraction(entry)
    need(re.fullmatch(r"-?[0-9]+(/[0-9]+)?", entry), "a number is not of the form n/d")
    # Decimal reads integers of any length, and int does not.
    return Fraction(*(int(Decimal(part)) for part in entry.split("/")))


def sparse(entries: dict[str, Any], size: int, read: Any = rational) -> Vector:
    vector = {int(key): read(entry) for key, entry in entries.items()}
    need(len(vector) == len(entries) and all(0 <= i < size for i in vector), "an index is wrong")
    return vector


def dense(entries: list[Any], size: int, read: Any = rational) -> list[Any]:
    need(type(entries) is list and len(entries) == size, "a vector has the wrong length")
    return [read(entry) for entry in entries]


def whole(vector: Vector) -> tuple[Vector, int]:
    """The numerators over a common denominator, and that denominator."""
    common = math.lcm(*{entry.denominator for entry in vector.values()})
    return {i: v.numerator * (common // v.denominator) for i, v in vector.items()}, common


def products(rows: list[Vector], vector: Vector) -> list[Real]:
    """Each row's inner product with a vector of `Real`. Sums of integers are far quicker."""
    parts = whole({i: v.a for i, v in vector.items()}), whole({i: v.b for i, v in vector.items()})
    return [
        Real(*(Fraction(sum(v * part.get(i, 0) for i, v in row.items()), scale * common)
               for part, common in parts))
        for row, scale in map(whole, rows)
    ]  # fmt: skip


def combine(vectors: Any, factors: Vector) -> Vector:
    """`Σ factors[k]·vectors[k]`, without its zeros."""
    rows: dict[int, Vector] = {}
    for k in factors:
        for i, entry in vectors[k].items():
            rows.setdefault(i, {})[k] = entry
    sums = zip(rows, products(list(rows.values()), factors), strict=True)
    return {i: entry for i, entry in sums if entry != ZERO}


def independent(vectors: list[Vector], size: int) -> bool:
    left = [[v.get(i, 0) % PRIME for i in range(size)] for v, _ in map(whole, vectors)]
    while left:
        last = left.pop()
        if not any(last):
            return False
        i = last.index(max(last))
        inverse = pow(last[i], -1, PRIME)
        for k, row in enumerate(left):
            factor = row[i] * inverse % PRIME
            left[k] = [(a - factor * b) % PRIME for a, b in zip(row, last, strict=True)]
    return True


class Claim:
    """The variables are `x`, then the intercept at index `cols`, then `σ` at `cols + 1`."""

    def __init__(self, instance: Any, radicand: Any) -> None:
        names = "loss columns y alpha weights l2 sample_weight gain positive intercept"
        loss, columns, y, alpha, w, l2, s, gain, positive, intercept = fields(instance, names)
        self.rows, self.cols, self.sqrt = len(y), len(columns), loss == "sqrt"
        self.positive, self.intercept = positive, intercept
        need(loss in ("squared", "sqrt"), "the loss is unknown")
        need(type(positive) is type(intercept) is bool, "positive and intercept must be booleans")
        need(
            not self.sqrt or (s, rational(gain), rational(l2)) == (None, 1, 0), "sqrt has a keyword"
        )
        self.y, self.l2 = dense(y, self.rows), rational(l2)
        self.columns = dense(columns, self.cols, lambda column: sparse(column, self.rows))
        self.columns.append(dict.fromkeys(range(self.rows), 1))
        w = [1] * self.cols if w is None else dense(w, self.cols)
        s = [1] * self.rows if s is None else dense(s, self.rows)
        need(min(rational(alpha), rational(gain), self.l2, *w, *s) >= 0, "a weight is negative")
        self.bounds = [rational(alpha) * entry for entry in w]
        self.s = [rational(gain) * entry for entry in s]
        self.q = Fraction(0) if radicand is None else rational(radicand)
        product = self.q.numerator * self.q.denominator
        need(radicand is None or math.isqrt(product) ** 2 != product, "the radicand is a square")

    def real(self, entry: Any) -> Real:
        return Real(*dense(entry, 2)) if self.q and type(entry) is list else Real(rational(entry))

    def check_solution(self, solution: Any) -> None:
        """The KKT conditions, which for a convex problem prove that `x` and `p` are optimal."""
        value, x, b, p, sigma = fields(solution, "value x intercept p sigma")
        q, cols = self.q, self.cols
        self.z = z = [*dense(x, cols, self.real), self.real(b)]
        self.p = p = dense(p, self.rows, self.real)
        fit = combine(self.columns, {j: entry for j, entry in enumerate(z) if entry != ZERO})
        r = [Real(entry) - fit.get(i, ZERO) for i, entry in enumerate(self.y)]
        if self.sqrt:
            z.append(total := self.real(sigma))
            self.room = (Real(1) - sum((v.times(v, q) for v in p), ZERO)).sign(q)
            need(self.room >= 0 and total.sign(q) >= 0, "‖p‖ is over 1, or σ is negative")
            need(self.room == 0 or total == ZERO, "‖p‖ is under 1 while σ is not 0")
            need(r == [v.times(total, q) for v in p], "the residual is not σp")
        else:
            need(sigma is None, "the squared loss has no σ")
            need(p == [v * s for v, s in zip(r, self.s, strict=True)], "p is not the residual")
            total = sum((v.times(u, q) for v, u in zip(r, p, strict=True)), ZERO) * Fraction(1, 2)
        *found, balance = products(self.columns, dict(enumerate(p)))
        need((balance if self.intercept else z[cols]) == ZERO, "the intercept is not optimal")
        # The variables that may be nonzero in a solution, with their signs; 0 allows both.
        self.signs = {cols: 0} if self.intercept else {}
        for j, bound in enumerate(self.bounds):
            slope = found[j] - z[j] * self.l2
            sign = 1 if self.positive else slope.sign(q)
            slack = (Real(bound) - slope * sign).sign(q)
            need(slack >= 0, f"p breaks the dual constraint of column {j}")
            if slack == 0:
                self.signs[j] = sign
            if z[j] != ZERO:
                need(slack == 0 and z[j].sign(q) * sign >= 0, f"coefficient {j} is not optimal")
                total += z[j] * (sign * bound) + z[j].times(z[j], q) * (self.l2 / 2)
        need(self.real(value) == total, "the value is not the objective at x")

    def check_kernel(self, written: Any) -> None:
        """That `kernel` spans the moves from this solution that keep `Ax + b + σp` as it is."""
        self.kernel = sparse(written, self.cols + 2, lambda vector: sparse(vector, self.cols + 2))
        if self.l2:
            need(not self.kernel, "with l2 > 0 the solution is unique")
            return
        # The irrational part of p is orthogonal to the tight columns, so σ moves only without one.
        if self.sqrt and self.room == 0 and not any(entry.b for entry in self.p):
            self.columns.append({i: entry.a for i, entry in enumerate(self.p)})
            self.signs[self.cols + 1] = 1
        tight = {j: {i: v for i, v in self.columns[j].items() if self.s[i]} for j in self.signs}
        for lead, vector in self.kernel.items():
            leads = {i: vector[i] for i in vector.keys() & self.kernel.keys()}
            need(leads == {lead: 1} and vector.keys() <= tight.keys(), "the kernel is malformed")
            moved = combine(tight, {i: Real(entry) for i, entry in vector.items()})
            need(not moved, "a kernel vector changes the fit")
        others = [column for j, column in tight.items() if j not in self.kernel]
        need(independent(others, self.rows), "the kernel is not shown to be complete")

    def move(self, written: Any, start: Any) -> Vector:
        """A move in the kernel that keeps every sign when it is added to `start`."""
        move = sparse(written, self.cols + 2, self.real)
        spanned = combine(self.kernel, {i: move[i] for i in move.keys() & self.kernel.keys()})
        need(move == spanned, "a move changes the fit")
        kept = ((start[i] + step).sign(self.q) * self.signs[i] >= 0 for i, step in move.items())
        need(all(kept), "a move breaks a sign")
        return move

    def check_all(self, claims: Any) -> None:
        names = "unique support signs x_lower x_upper kernel rays extremes"
        unique, support, signs, lower, upper, kernel, rays, extremes = fields(claims, names)
        self.check_kernel(kernel)
        z, columns = self.z, range(self.cols)
        fixed = set(columns).difference(*self.kernel.values())
        ends: dict[tuple[int, int], Any] = {(j, side): z[j] for j in fixed for side in (-1, 1)}
        for ray in rays:
            for j, step in self.move(ray, [ZERO] * len(z)).items():
                ends[j, step.sign(self.q)] = None
        for extreme in extremes:
            j, side, move, multipliers = fields(extreme, "column direction move multipliers")
            need(j in columns and side in (-1, 1), "an extreme has no coefficient or direction")
            move, slope = self.move(move, z), {j: Real(side)}
            # No move changes side·x_j + Σ μ_i·sign_i·z_i, so side·x_j peaks where the Σ is 0.
            for i, mu in sparse(multipliers, len(z)).items():
                need(mu > 0 and z[i] + move.get(i, ZERO) == ZERO, "a multiplier is not allowed")
                slope[i] = slope.get(i, ZERO) + Real(mu * self.signs[i])
            touched = [v for v in self.kernel.values() if not v.keys().isdisjoint(slope)]
            need(set(products(touched, slope)) <= {ZERO}, f"coefficient {j} may go further")
            ends[j, side] = z[j] + move.get(j, ZERO)
        taken = []
        for side, claimed in ((-1, lower), (1, upper)):
            claimed = dense(claimed, self.cols, lambda v: None if v is None else self.real(v))
            need(claimed == [ends.get((j, side), "") for j in columns], "a range is not proved")
            taken.append([end is None or end.sign(self.q) == side for end in claimed])
        need(support == [j for j in columns if taken[0][j] or taken[1][j]], "the support is wrong")
        need(signs == [taken[1][j] - taken[0][j] for j in columns], "the signs are wrong")
        single = all(ends[j, -1] == ends[j, 1] == z[j] for j in columns)
        need(unique is single, "the claim of uniqueness is wrong")


def check_certificate(certificate: Any) -> Checked:
    """Check a certificate, given as a path, as JSON text, as a dict or as the object itself."""
    try:
        if hasattr(certificate, "to_dict"):
            certificate = certificate.to_dict()
        if not isinstance(certificate, dict):
            is_text = isinstance(certificate, str) and certificate.lstrip().startswith("{")
            certificate = json.loads(certificate if is_text else Path(certificate).read_bytes())
        need(certificate.get("format") == FORMAT, "it is not a lassodual certificate")
        need(certificate.get("version") == VERSION, f"this checker reads only version {VERSION}")
        names = "instance radicand solution all_solutions sha256 format version"
        instance, radicand, solution, every, sha256, *_ = fields(certificate, names)
        claim = Claim(instance, radicand)
        claim.check_solution(solution)
        if every is not None:
            claim.check_all(every)
        need(sha256 == digest(certificate), "its content does not match its digest")
    except (OSError, ValueError) as error:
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
