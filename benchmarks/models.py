"""`solve` on the models beside the Lasso, against the fastest peer on each case."""

from argparse import Namespace
from itertools import cycle, product
from statistics import geometric_mean

from cases import Case
from model_cases import draw
from model_contenders import PEERS, SOLVERS, proved
from race import BEHIND, contest
from tables import header, ms, row

MODELS = ["logistic", "poisson", "huber", "quantile", "group", "multitask", "slope"]
SHAPES = [(200, 1000), (500, 5000), (3000, 300)]
DESIGNS = [("ar", 0.5), ("ar", 0.8), ("ar", 0.0), ("equi", 0.5), ("ar", 0.6)]
# A peer is stopped once one fit takes HOPELESS times ours, or both LONG seconds and FAR times ours.
# It then counts as having finished.
HOPELESS, LONG, FAR = 30, 2.0, 5
# A machine's speed drifts. So under the ratio CLOSE, we and the best peer take more turns.
CLOSE, REMATCHES = 2, 6


def race(cases: list[Case], options: Namespace) -> None:
    names, ratios = [name for name in SOLVERS if "adelie" not in name or options.adelie], []
    header("Case", "Ours, ms", "Fastest peer", "ms", "Ratio")
    with contest("model_contenders.py", names, options) as timed:
        for case in cases:
            lower = proved(draw(case, options.seed)).lower
            own = timed("lassodual", case, 60, lower=lower)
            best, winner = min(HOPELESS * own, max(LONG, FAR * own)), ""
            for name in filter(names.__contains__, PEERS[case.loss]):
                seconds = timed(name, case, BEHIND * best + 0.02, lower=lower)
                best, winner = min((best, winner), (seconds, name))
            for _ in range(REMATCHES if best < CLOSE * own else 0):
                own = min(own, timed("lassodual", case, 60, lower=lower))
                best = min(best, timed(winner, case, BEHIND * best + 0.02, lower=lower))
            ratios.append(best / own)
            over = "" if winner else "> "
            row(case, ms(own), winner or "none in time", over + ms(best), f"{over}{best / own:.1f}")
    print(f"\nGeometric mean {geometric_mean(ratios):.1f}, least {min(ratios):.1f}.\n")


def dense_cases(shapes: list[tuple[int, int]]) -> list[Case]:
    """Each model at each shape and α, with the designs taking turns."""
    pairs = zip(product(MODELS, SHAPES, (0.1, 0.01)), cycle(DESIGNS))
    cases = [Case(*shape, *design, share, loss=model) for (model, shape, share), design in pairs]
    return [case for case in cases if (case.rows, case.cols) in shapes]


def independent_cases() -> list[Case]:
    """Independent columns suit the peers' coordinate descent best. These models are the closest."""
    cells = product(("logistic", "poisson", "group", "multitask"), SHAPES, (0.1, 0.01))
    return [Case(*shape, "ar", 0.0, share, loss=model) for model, shape, share in cells]


def variant_cases() -> list[Case]:
    """The multinomial loss, an intercept, and sparse data."""
    cases = [Case(*shape, "ar", 0.5, 0.1, loss="multinomial") for shape in SHAPES]
    cases += [Case(500, 5000, "ar", 0.5, 0.03, "intercept", each) for each in ("logistic", "group")]
    sparse = ("logistic", "poisson", "huber", "group", "slope")
    return cases + [Case(2000, 20000, "sparse", 0, 0.1, loss=model) for model in sparse]


def dense(options: Namespace) -> None:
    race(dense_cases(SHAPES[:1] if options.quick else SHAPES), options)


def independent(options: Namespace) -> None:
    race(independent_cases()[:: 12 if options.quick else 1], options)


def variants(options: Namespace) -> None:
    race(variant_cases()[:: 5 if options.quick else 1], options)
