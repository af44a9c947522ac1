"""`lassodual audit`."""

import shlex
import sys
from contextlib import redirect_stdout
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

import typer

from lassodual.cli import flags
from lassodual.cli.campaigns import Jobs, Output, Scheduler
from lassodual.cli.output import INTERRUPTED, Json, exit_status, progress
from lassodual.errors import InputError

SOLVERS = (
    "lassodual, sklearn, lassolars, celer, skglm, adelie, statsmodels, sortedl1, glmnet, a solver "
    "of CVXPY such as clarabel, or module:function."
)
KEYWORDS = "Those that it supports, of weights,positive,intercept,sample_weight,l2,l1_ratio."


def _option(metavar: str, about: str) -> Any:
    return typer.Option(metavar=metavar, help=about)


def _words(command: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(f"--command cannot be split into words: {error}.") from None
    if not words:
        raise InputError("--command is empty. Give a program and its arguments.")
    return words


def audit(
    solver: Annotated[str | None, _option("NAME", SOLVERS)] = None,
    command: Annotated[
        str | None, _option("'PROGRAM'", "A program that speaks the protocol. No shell runs it.")
    ] = None,
    loss: flags.Loss = None,
    delta: flags.Delta = None,
    tau: flags.Tau = None,
    penalty: flags.Penalty = None,
    groups: Annotated[str | None, _option("SIZES|FILE", "Fixed groups; drawn by default.")] = None,
    sequence: Annotated[
        str | None, _option("LIST|FILE", "A fixed sequence for SLOPE; drawn by default.")
    ] = None,
    convention: Annotated[
        str | None, _option("NAME", "What alpha means; a peer's own, or else textbook.")
    ] = None,
    keywords: Annotated[str, _option("A,B", KEYWORDS)] = "",
    sparse: Annotated[bool, typer.Option("--sparse", help="Give it sparse matrices.")] = False,
    dtype: Annotated[str, _option("float64|float32", "The type of A and y.")] = "float64",
    family: Annotated[str, _option("F", "One family, or small-cases.")] = "all",
    count: Annotated[int | None, _option("K", "Instances of each family; 20 by default.")] = None,
    seed: Annotated[int, _option("S", "Another seed draws other instances.")] = 0,
    rtol: Annotated[
        float | None, _option("R", "How far above the optimum is right; 1e-6 by default.")
    ] = None,
    timeout: Annotated[float | None, _option("SECONDS", "For a call; 10 by default.")] = None,
    startup: Annotated[float | None, _option("SECONDS", "For the first; 45 by default.")] = None,
    python: Annotated[
        str | None, _option("PATH", "Run --solver in the environment of this interpreter.")
    ] = None,
    as_json: Json = False,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    output: Output = None,
) -> None:
    """Find where a solver, in any language, goes wrong."""
    options = dict(locals())
    if (solver is None) == (command is None):
        raise InputError(f"Give either --command 'PROGRAM' or --solver, which takes {SOLVERS}")
    if command is not None and python is not None:
        raise InputError("--python is only for --solver. Omit it.")
    from lassodual.cli.parameters import loss_and_penalty
    from lassodual.verbs import audit as auditing
    from lassodual.verbs.audit.case import Setup
    from lassodual.verbs.audit.naming import resolve

    auditing.require_posix()
    setup = Setup(*loss_and_penalty(options))
    given: dict[str, Any] = {"count": count, "rtol": rtol, "timeout": timeout, "startup": startup}
    try:
        with redirect_stdout(sys.stderr):
            found, usual = (
                (_words(command or ""), "textbook")
                if solver is None
                else resolve(solver, setup, python)
            )
        result = auditing.audit(
            found,
            setup.loss,
            usual if convention is None else convention,
            keywords=keywords.replace(",", " ").split(),
            penalty=setup.penalty,
            sparse=sparse,
            dtype=dtype,
            family=family,
            seed=seed,
            jobs=jobs,
            scheduler=scheduler,
            output=output,
            progress=partial(progress, "Auditing"),
            **{name: value for name, value in given.items() if value is not None},
        )
    except KeyboardInterrupt:
        resume = " Run the same command again to resume." if output else ""
        print(f"\nInterrupted.{resume}", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
    result = replace(result, solver=solver or result.solver)
    print(result.to_json() if as_json else result)
    raise typer.Exit(exit_status([result.verdict]))
