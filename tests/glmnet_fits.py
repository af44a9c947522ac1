"""Run R's glmnet, for the tests marked `external`."""

import subprocess

import numpy as np
from scipy import sparse


def in_r(value):
    if sparse.issparse(value):
        return f"Matrix({in_r(value.toarray())}, sparse = TRUE)"
    if isinstance(value, np.ndarray):
        entries = f"c({', '.join(map(in_r, value.ravel('F').tolist()))})"
        return entries if value.ndim == 1 else f"matrix({entries}, {len(value)})"
    return str(value).upper() if isinstance(value, bool) else repr(value).replace("inf", "Inf")


def run(program, **variables):
    """What the program prints."""
    lines = [f"{name} <- {in_r(value)}" for name, value in variables.items()]
    # R reads at most 4096 bytes of a line.
    text = "\n".join(["library(glmnet)", *lines, program]).replace(", ", ",\n")
    done = subprocess.run(["Rscript", "-"], input=text, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    return done.stdout


def coefficients(A, fits, **variables):
    """`coef` of each fit, with the intercept first and a column for each class, task or penalty."""
    show = "show <- function(k) cat(sprintf('%.17g', sapply(c(k), as.matrix)), '\\n')"
    printed = run("\n".join([show, *(f"show(coef({fit}))" for fit in fits)]), A=A, **variables)
    lines = (np.array(line.split(), float) for line in printed.splitlines())
    return [np.squeeze(line.reshape(-1, A.shape[1] + 1).T) for line in lines]
