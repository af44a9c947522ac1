"""Time lassodual beside its peers, and print the tables of docs/benchmarks.md.

    python benchmarks/run.py [SECTION ...] [--seed S] [--adelie PYTHON] [--quick]

With no section it runs them all. Everything runs on one thread.
"""

import os

for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"):
    os.environ[variable] = "1"

import argparse  # noqa: E402

import cliffs  # noqa: E402
import controls  # noqa: E402
import dualize  # noqa: E402
import models  # noqa: E402
import race  # noqa: E402
import verbs  # noqa: E402

SECTIONS = {
    "solve": race.dense,
    "variants": race.variants,
    "path": race.paths,
    "models": models.dense,
    "independent": models.independent,
    "model-variants": models.variants,
    "verify": verbs.verify,
    "verbs": verbs.in_python,
    "commands": verbs.commands,
    "growth": verbs.growth,
    "cliffs": cliffs.main,
    "dualize": lambda options: dualize.main(),
    "controls": lambda options: controls.main(),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--adelie", metavar="PYTHON", help="an interpreter that has adelie")
    parser.add_argument("--quick", action="store_true", help="only the smallest of the models")
    options = parser.parse_args()
    if unknown := set(options.sections) - SECTIONS.keys():
        parser.error(f"there is no section {unknown.pop()!r}")
    for name in options.sections or SECTIONS:
        print(f"\n## {name}\n", flush=True)
        SECTIONS[name](options)
