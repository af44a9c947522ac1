"""KKT, screening and the path.

Which columns does the Lasso use, and when can we be sure?
"""

import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="KKT, screening and the path")

with app.setup(hide_code=True):
    import marimo as mo
    import numpy as np
    import pandas as pd

    import lassodual as ld


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 6. KKT, screening and the path

    **Which columns does the Lasso use, and when can we be sure?** The optimality conditions say
    it in terms of the residual $p^* = y - Ax^*$:

    $$|A_j^\top p^*| \le \alpha \text{ for every } j, \qquad
    A_j^\top p^* = \alpha \operatorname{sign} x^*_j \text{ wherever } x^*_j \ne 0.$$

    The data are ten measurements of 442 diabetes patients, and how far the disease had gone a year
    later (Efron, Hastie, Johnstone and Tibshirani, *Least Angle Regression*, 2004).
    """)


@app.cell
def _():
    patients = pd.read_csv(mo.notebook_dir() / "diabetes.csv")
    _centred = patients - patients.mean()
    y = _centred.pop("progression")
    A = _centred / np.linalg.norm(_centred, axis=0)
    return A, y


@app.cell(hide_code=True)
def _():
    penalty = mo.ui.slider(
        steps=[
            0.7,
            1,
            1.5,
            2,
            3,
            5,
            10,
            15,
            20,
            30,
            50,
            70,
            100,
            150,
            200,
            300,
            400,
            500,
            700,
            900,
            1000,
        ],
        value=200,
        label="α",
        show_value=True,
    )
    mo.center(penalty)
    return (penalty,)


@app.cell
def _(A, penalty, y):
    model = ld.lasso(A, y, penalty.value)
    solution = ld.solve(model)
    ld.plot.correlations(model)
    return model, solution


@app.cell(hide_code=True)
def _(model, solution):
    _seen = model.A.T @ solution.p
    ld.plot.table(
        {
            "columns in use": np.count_nonzero(solution.x),
            "‖Aᵀp*‖∞": np.abs(_seen).max(),
            "⟨Aᵀp*, x*⟩": _seen @ solution.x,
            "α‖x*‖₁": model.alpha * np.abs(solution.x).sum(),
        }
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## The path

    As $\alpha$ falls, the band narrows. The solution moves in a straight line until a correlation
    meets the band or a coefficient reaches zero. Those *knots* give the whole path, exactly. (The
    log scale bends the lines.)
    """)


@app.cell
def _(A, y):
    path = ld.path(ld.lasso(A, y, 0))
    return (path,)


@app.cell(hide_code=True)
def _(penalty):
    mo.center(penalty)


@app.cell
def _(model, path):
    ld.plot.path(path, alpha=model.alpha)


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Screening

    We need not know $p^*$ to rule a column out. Any primal and dual pair puts $p^*$ in a ball of
    radius $\sqrt{2\,\text{gap}}$. If $|A_j^\top p| < \alpha$ on all of that ball, then $x^*_j = 0$.
    Give a simple solver more steps, and watch the ball shrink.
    """)


@app.cell(hide_code=True)
def _():
    steps = mo.ui.slider(0, 100, value=20, label="Steps of proximal gradient", show_value=True)
    mo.center(steps)
    return (steps,)


@app.cell
def _(model, steps):
    x, _rate = np.zeros(model.shape[1]), 1 / np.linalg.norm(model.A, 2) ** 2
    for _step in range(steps.value):
        x = x + _rate * model.A.T @ (model.y - model.A @ x)
        x = np.sign(x) * np.maximum(np.abs(x) - _rate * model.alpha, 0)
    safe = ld.screen(model, x)
    ld.plot.screening(model, x)
    return (safe,)


@app.cell(hide_code=True)
def _(A, safe, solution):
    ld.plot.table(
        {
            "gap": safe.upper - safe.lower,
            "radius": safe.radius,
            "distance to p*": np.linalg.norm(safe.centre - solution.p),
            "proved zero": ", ".join(A.columns[safe.zero]) or "none",
        }
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Exercise

    A column that has entered need not stay. Which one leaves the path, and later comes back?
    """)


@app.cell(hide_code=True)
def _(A):
    answer = mo.ui.dropdown(list(A.columns), value=None, label="The column")
    mo.left(answer)
    return (answer,)


@app.cell(hide_code=True)
def _(A, answer, path):
    ld.plot.mark(
        answer.value,
        next((A.columns[event.leave[0]] for event in path.events if event.leave), None),
        why="Its correlation crosses the band, and it returns with the other sign.",
        hint="Set α to 3, 2, 1.5 and 1, and watch the edges of the band.",
    )


if __name__ == "__main__":
    app.run()
