"""The square-root Lasso.

What changes when the loss is not squared?
"""

import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="The square-root Lasso")

with app.setup(hide_code=True):
    import time

    import marimo as mo
    import numpy as np

    import lassodual as ld


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 7. The square-root Lasso

    **What changes when the loss is not squared?** The dual of
    $\min_x \|Ax - y\|_2 + \lambda\|x\|_1$ is no longer a projection. Its objective is linear, and a
    ball joins $C$:

    $$\max_p\ \langle y, p\rangle \quad\text{subject to}\quad
    \|A^\top p\|_\infty \le \lambda,\quad \|p\|_2 \le 1.$$
    """)


@app.cell(hide_code=True)
def _():
    matrix = mo.ui.matrix(value=[[1, 0.2], [0, 1]], min_value=-2, max_value=2, step=0.1, label="A")
    target = mo.ui.matrix(value=[3, 1.2], min_value=-4, max_value=4, step=0.1, label="y")
    penalty = mo.ui.slider(0, 1.2, 0.01, value=0.84, label="λ", show_value=True)
    mo.hstack([matrix, target, penalty], justify="space-around", align="center")
    return matrix, penalty, target


@app.cell
def _(matrix, penalty, target):
    model = ld.sqrt_lasso(matrix.value, target.value, penalty.value)
    solution = ld.solve(model)
    sigma = np.linalg.norm(model.y - model.A @ solution.x)
    ld.plot.sqrt_dual(model)
    return model, sigma, solution


@app.cell(hide_code=True)
def _(model, sigma, solution):
    ld.plot.table(
        {
            "x*": solution.x,
            "primal value": model.value(solution.x),
            "⟨y, p*⟩": model.y @ solution.p,
            "‖p*‖₂": np.linalg.norm(solution.p),
            "σ = ‖y − Ax*‖₂": round(sigma, 12),
            "λ₀": ld.interpolation_threshold(model),
        }
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    Lower $\lambda$ below $\lambda_0$. The corner of $C$ slips inside the ball, the ball stops
    mattering, and the fit *interpolates*: $Ax^* = y$ exactly. With a squared loss that never
    happens while $\alpha > 0$ and $y \ne 0$.

    ## The change of penalty

    While the residual $\sigma$ is not zero, the squared loss has the same solution at
    $\alpha = \lambda\sigma$. The scale of the noise has moved into the penalty.
    """)


@app.cell
def _(model, sigma):
    if round(sigma, 9):
        squared = ld.convert(model, "squared")
        _row = {
            "λσ": model.alpha * sigma,
            "α": squared.alpha,
            "x* at that α": ld.solve(squared.model).x,
        }
    else:
        _row = {"λσ": 0.0, "α": "none: the fit interpolates"}
    ld.plot.table(_row)


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Is the dual faster when there are few rows?

    With 20 rows the dual has 20 variables, however many columns there are. But each column is a
    constraint. Time both, through CVXPY with Clarabel, on this computer.
    """)


@app.cell(hide_code=True)
def _():
    columns = mo.ui.slider(
        steps=[50, 100, 200, 500, 1000, 2000],
        value=200,
        label="Columns",
        show_value=True,
        debounce=True,
    )
    mo.center(columns)
    return (columns,)


@app.cell
def _(columns):
    wide = ld.instances.draw("gaussian", loss="sqrt", rows=20, cols=columns.value).model()
    timed = {}
    for _name, _problem in (("primal", wide.primal()), ("dual", wide.dual())):
        _start = time.perf_counter()
        timed[f"{_name} value"] = _problem.solve(solver="CLARABEL")
        timed[f"{_name} time"] = f"{1000 * (time.perf_counter() - _start):.0f} ms"
    ld.plot.table(timed)


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Exercise

    Take $A = I$ and $y = (3, 4)$. From which $\lambda$ upward is $x = 0$ optimal?
    """)


@app.cell(hide_code=True)
def _():
    answer = mo.ui.number(value=None, label="λ")
    mo.left(answer)
    return (answer,)


@app.cell(hide_code=True)
def _(answer):
    ld.plot.mark(
        answer.value,
        ld.alpha_max(ld.sqrt_lasso(np.eye(2), [3, 4], 1)),
        why="It is ‖Aᵀy‖∞ / ‖y‖₂, which does not depend on the units of y.",
        hint="At x = 0 the dual point is y / ‖y‖₂. When does that lie in C?",
    )


if __name__ == "__main__":
    app.run()
