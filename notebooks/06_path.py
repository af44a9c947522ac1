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

    **Which columns does the Lasso use, and when can we be sure?** The Lasso minimises
    $\tfrac12\|Ax - y\|^2 + \alpha\|x\|_1$. Call $A_j^\top p^*$ the *correlation* of column $j$
    with the residual $p^* = y - Ax^*$. The Karush–Kuhn–Tucker (KKT) conditions say that $x^*$ is
    optimal exactly when

    $$|A_j^\top p^*| \le \alpha \text{ for every } j, \qquad
    A_j^\top p^* = \alpha \operatorname{sign} x^*_j \text{ wherever } x^*_j \ne 0.$$

    The columns of $A$ are ten measurements of 442 diabetes patients: age, sex, body mass index,
    blood pressure and six blood tests, s1 to s6. Each is centred and scaled to length 1. And $y$
    is how far the disease had gone a year later (Efron, Hastie, Johnstone and Tibshirani, *Least
    Angle Regression*, 2004).
    """)


@app.cell
def _():
    patients = pd.read_csv(mo.notebook_dir() / "diabetes.csv")
    _centred = patients - patients.mean()
    y = _centred.pop("progression")
    A = _centred / np.linalg.norm(_centred, axis=0)
    penalties = [0.7, 1, 1.5, 2, 3, 5, 10, 20, 30, 50, 70, 100, 150, 200, 300, 500, 700, 900, 1000]
    return A, penalties, y


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    On the left each blue dot is a correlation, and the blue band reaches to $\pm\alpha$. On the
    right are the coefficients, in orange. **Lower $\alpha$, and watch the band narrow.** A column
    is used only while the edge of the band holds its dot, which is then drawn filled.
    """)


@app.cell
def _(A, penalties, y):
    def _band(alpha):
        model = ld.lasso(A, y, alpha)
        solution = ld.solve(model)
        seen = model.A.T @ solution.p
        numbers = {
            "columns in use": np.count_nonzero(solution.x),
            "‖Aᵀp*‖∞": np.abs(seen).max(),
            "⟨Aᵀp*, x*⟩": seen @ solution.x,
            "α‖x*‖₁": alpha * np.abs(solution.x).sum(),
        }
        return ld.plot.correlations(model), ld.plot.table(numbers)

    ld.course.explore(
        _band, alpha=ld.course.Slider("α", penalties, value=200), stills=[{}, {"alpha": 20}]
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    The table holds the same conditions in short: the largest correlation, $\|A^\top p^*\|_\infty$,
    is at most $\alpha$, and the last two numbers are equal.

    ## The path

    As $\alpha$ falls, the solution moves in a straight line until a correlation meets the band or
    a coefficient reaches zero. Those *knots*, the faint upright lines, give the whole path
    exactly. (The log scale bends the lines.) Each column has a colour of its own here, and the
    black line is your $\alpha$. **Follow the curves from the left,** and see in which order the
    columns enter.
    """)


@app.cell
def _(A, penalties, y):
    path = ld.path(ld.lasso(A, y, 0))

    def _curves(alpha):
        coefficients = dict(zip(A.columns, path.at(alpha).round(1), strict=True))
        return ld.plot.path(path, alpha=alpha), ld.plot.table(coefficients)

    ld.course.explore(_curves, alpha=ld.course.Slider("α", penalties, value=200))
    return (path,)


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    The table gives the coefficients at your $\alpha$.

    ## Screening

    We need not know $p^*$ to rule a column out. Any $x$ gives a point $p$ whose correlations are
    in the band, and a *gap*: the Lasso's value at $x$, less the dual's value at $p$. Then $p^*$
    lies in the ball of radius $\sqrt{2\,\text{gap}}$ around $p$. If $|A_j^\top p| < \alpha$ on all
    of that ball, then $x^*_j = 0$, and a solver may drop the column for good.

    Each bar below is one column's range of correlations over the ball. It is green if it lies
    inside the band, and grey if not. Here $x$ comes from *proximal gradient*, a simple solver.
    **Give it more steps, and watch the bars shrink.**
    """)


@app.cell
def _(A, penalties, y):
    def _ball(alpha, steps):
        model = ld.lasso(A, y, alpha)
        x, rate = np.zeros(model.shape[1]), 1 / np.linalg.norm(model.A, 2) ** 2
        for _ in range(steps):
            x = x + rate * model.A.T @ (model.y - model.A @ x)
            x = np.sign(x) * np.maximum(np.abs(x) - rate * alpha, 0)
        safe = ld.screen(model, x)
        numbers = {
            "gap": safe.upper - safe.lower,
            "radius": safe.radius,
            "distance to p*": np.linalg.norm(safe.centre - ld.solve(model).p),
            "proved zero": ", ".join(A.columns[safe.zero]) or "none",
        }
        return ld.plot.screening(model, x), ld.plot.table(numbers, zero=1e-9)

    ld.course.explore(
        _ball,
        alpha=ld.course.Slider("α", penalties, value=200),
        steps=ld.course.Slider("Steps", range(101), value=20),
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    The table confirms that the distance from $p$ to $p^*$ is within the radius.

    ## Exercise
    """)


@app.cell(hide_code=True)
def _(A, path):
    ld.course.ask(
        "A column that has entered need not stay. Which one leaves the path, and later comes back?",
        next(A.columns[event.leave[0]] for event in path.events if event.leave),
        options=list(A.columns),
        why="Its correlation crosses the band, and it returns with the other sign.",
        hint="Find the ring on the path, or compare the coefficients at α = 3, 2 and 1.",
        value=None,
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## What you have learnt

    - The Lasso uses a column only if its correlation with the residual is exactly $\pm\alpha$.
    - The path is straight between its knots, where columns enter and sometimes leave.
    - A small gap proves coefficients zero before the problem is solved.
    """)


if __name__ == "__main__":
    app.run()
