"""The options of a long campaign, which `verify` and `audit` hand to `lassodual.campaign.run`.

Declare them as `jobs: Jobs = 1`, `scheduler: Scheduler = None` and `output: Output = None`.
"""

from pathlib import Path
from typing import Annotated

import typer

Jobs = Annotated[
    int, typer.Option("--jobs", metavar="N", help="Work on N processes; -1 takes every core.")
]
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Work on the Dask cluster at ADDRESS."),
]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output",
        metavar="FILE",
        help="Stream the results to FILE as JSON lines. Run the same command again to resume.",
    ),
]
