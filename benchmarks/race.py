"""`solve`, `path` and `solve_grid` against the fastest peer on each case."""

import json
import subprocess
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from itertools import chain, cycle, product
from pathlib import Path
from statistics import geometric_mean

from cases import Case, draw
from contenders import best_time
from tables import header, ms, row

SHAPES = [(100, 1000), (70, 7000), (500, 5000), (5000, 500), (2000, 1000)]
# Shares of the largest α. Most users are in the first regime.
REGIMES = [(0.2, 0.1, 0.05), (0.01, 0.003, 0.001)]
DESIGNS = [("ar", 0.5), ("equi", 0.9), ("ar", 0.95), ("equi", 0.5), ("ar", 0.8)]
KEYWORDS = ["intercept", "positive", "weights", "l2", "sample_weight"]
# No fit may take longer than this many seconds, nor this many times the best peer's so far.
LONGEST, BEHIND = 90.0, 1.5


@contextmanager
def contest(
    script: str, names: Iterable[str], options: Namespace
) -> Iterator[Callable[..., float]]:
    """Start a process for each solver. Yields what times one on a case, or gives infinity."""
    with ExitStack() as stack:
        workers = {}
        for name in names:
            python = options.adelie if "adelie" in name else sys.executable
            command = [python, Path(__file__).with_name(script), name]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            workers[name] = stack.enter_context(subprocess.Popen(command, **pipes))

        def timed(name: str, case: Case, cap: float, **extras: float) -> float:
            job = {"case": asdict(case), "seed": options.seed, "cap": cap, **extras}
            print(json.dumps(job), file=workers[name].stdin, flush=True)
            return json.loads(workers[name].stdout.readline()) or float("inf")

        yield timed


def _summary(ratios: list[float]) -> str:
    return f"geometric mean {geometric_mean(ratios):.1f}, least {min(ratios):.1f}."


def race(cases: list[Case], options: Namespace, ours: str = "lassodual") -> dict[Case, float]:
    """Print a table, and return each case's ratio."""
    peers, ratios = ["lars", "celer", "skglm", "sklearn"] + ["adelie"] * bool(options.adelie), {}
    header("Case", "Ours, ms", "Passes", "Fastest peer", "ms", "Ratio")
    with contest("contenders.py", (ours, *peers), options) as timed:
        for case in cases:
            best, winner = LONGEST, "none"
            # Asking the likely winner first lets the cap end the others early.
            for name in peers if case.share < 0.1 else peers[1:] + peers[:1]:
                seconds = timed(name, case, min(LONGEST, BEHIND * best + 0.05))
                best, winner = min((best, winner), (seconds, name))
            own, (A, y, *_) = timed(ours, case, LONGEST), draw(case, options.seed)
            A = A.astype(float, copy=False)
            passes = f"{own / best_time(lambda: y @ A, 0.05):.0f}"  # noqa: B023
            if winner == "none":
                row(case, ms(own), passes, "none reached 1e-9", "", "")
            else:
                ratios[case] = best / own
                row(case, ms(own), passes, winner, ms(best), f"{best / own:.1f}")
    print(f"\nAll cases: {_summary(list(ratios.values()))}\n")
    return ratios


def dense(options: Namespace) -> None:
    """Each shape at each α, with the designs taking turns."""
    pairs = zip(product(SHAPES, chain(*REGIMES)), cycle(DESIGNS))
    ratios = race([Case(*shape, *design, share) for (shape, share), design in pairs], options)
    for shares in REGIMES:
        own = [ratio for case, ratio in ratios.items() if case.share in shares]
        print(f"α from {shares[-1]} to {shares[0]} of its maximum: {_summary(own)}")


def variants(options: Namespace) -> None:
    usual = Case(500, 5000, "ar", 0.7, 0.05)
    cases = [replace(usual, keyword=keyword) for keyword in KEYWORDS]
    cases += [replace(usual, order="C"), Case(5000, 500, "ar", 0.7, 0.05, order="C")]
    cases += [replace(usual, share=0.1, order=order, dtype="float32") for order in "FC"]
    cases += [replace(usual, loss="sqrt", share=share) for share in (0.5, 0.05)]
    cases += [Case(10, 20, "ar", 0.5, 0.1), Case(1000, 20000, "ar", 0.7, 0.1)]
    cases += [Case(5000, 500, "ar", 0, share) for share in (0.05, 0.001)]
    cases += [Case(442, 10, "diabetes", 0, 0.01), Case(1797, 64, "digits", 0, 0.01)]
    cases += [Case(2000, 20000, "sparse", 0, share) for share in (0.1, 0.01)]
    cases += [
        Case(2000, 20000, "sparse", 0, 0.1, "intercept"),
        Case(20000, 2000, "sparse", 0, 0.01),
        Case(3000, 20000, "text", 0, 0.01),
    ]
    race([*cases, Case(20000, 1_000_000, "sparse", 0, 0.1)], options)


def paths(options: Namespace) -> None:
    """The solutions at 100 penalties, from the path and then from a proved grid."""
    cases = [Case(*shape, "ar", 0.7, 0.01, "grid") for shape in SHAPES[:4]]
    for ours in ("path", "lassodual"):
        race(cases, options, ours)
