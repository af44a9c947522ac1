"""Can you trust a solver?

It says "optimal". How would you know if it were wrong?
"""

import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="Can you trust a solver?")

with app.setup(hide_code=True):
    import marimo as mo
    import numpy as np

    import lassodual as ld


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 8. Can you trust a solver?

    **It says "optimal". How would you know if it were wrong?** Multiply $y$ and $\alpha$ by
    $10^{-k}$, as a change of units does. The solution only shrinks by the same factor, but a
    solver's default tolerances do not. Slide $k$ from 0 upward, and watch the correlations leave
    the edge of the band, where the optimality conditions put them.
    """)


@app.cell(hide_code=True)
def _():
    matrix = mo.ui.matrix(
        value=[[2, 1], [1, 3], [0, 1]], min_value=-4, max_value=4, step=1, label="A"
    )
    exponent = mo.ui.slider(0, 10, value=7, label="k", show_value=True)
    mo.hstack([matrix, exponent], justify="space-around", align="center")
    return exponent, matrix


@app.cell
def _(exponent, matrix):
    unit = 10.0**-exponent.value
    model = ld.lasso(matrix.value, unit * np.array([5, 4, 1]), unit * 1.5)
    problem = model.primal()
    problem.solve(solver="CLARABEL")
    x = problem.var_dict["x"].value
    ld.plot.answer(model, x)
    return model, problem, x


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    No second opinion is needed. Any feasible $p$ gives a lower bound on the optimum, and any $x$ an
    upper bound. With rounding accounted for, the two are a proof.
    """)


@app.cell
def _(model, problem, x):
    checked = ld.check(model, x)
    ld.plot.table(
        {
            "Clarabel says": problem.status,
            "its value": model.value(x),
            "proved lower bound": checked.lower,
            "proved upper bound": checked.upper,
            "verdict": checked.verdict,
        }
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## An audit

    One wrong answer is an anecdote. An audit runs a solver on families of hard instances, proves
    each answer right or wrong, and shrinks the failures until they can be read. Here it judges a
    thousand steps of proximal gradient. Choose a family and run it, which takes a second or so.
    """)


@app.function
def proximal_gradient(A, y, alpha):
    x, rate = np.zeros(A.shape[1]), 1 / (np.linalg.norm(A, 2) ** 2 or 1)
    for _ in range(1000):
        x = x + rate * A.T @ (y - A @ x)
        x = np.sign(x) * np.maximum(np.abs(x) - rate * alpha, 0)
    return x


@app.cell(hide_code=True)
def _():
    family = mo.ui.dropdown(
        ["gaussian", "correlated", "ties", "hilbert"], value="correlated", label="Family"
    ).form(submit_button_label="Run the audit")
    mo.center(family)
    return (family,)


@app.cell
def _(family):
    # A form has no value until its button is pressed.
    audit = ld.audit(proximal_gradient, family=family.value or family.element.value, count=3)
    ld.plot.table({**audit.totals, "verdict": audit.verdict})
    return (audit,)


@app.cell(hide_code=True)
def _(audit):
    _smallest = {"The smallest failure": "there is none"}
    for _failure in audit.failures[:1]:
        _smallest = {
            "smallest failing A": _failure.A,
            "y": _failure.y,
            "α": _failure.alpha,
            "the solver's x": _failure.x,
            "x*": np.array(_failure.solution, dtype=float),
        }
    ld.plot.table(_smallest)


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Exercise

    For $A = 1$, $y = 3$ and $\alpha = 1$, a solver returns $x = 1$. The point $p = 1$ is feasible
    for the dual, whose value is $\langle y, p\rangle - \tfrac12\|p\|^2$. By how much, at most, is
    the solver's value above the optimum?
    """)


@app.cell(hide_code=True)
def _():
    answer = mo.ui.number(value=None, label="The gap")
    mo.left(answer)
    return (answer,)


@app.cell(hide_code=True)
def _(answer):
    _bounds = ld.bounds(ld.lasso([[1]], [3], 1), x=[1], p=[1])
    ld.plot.mark(
        answer.value,
        _bounds.upper - _bounds.lower,
        why="P(x) = 3 and D(p) = 2.5, and you did not have to solve anything.",
        hint="Work out P(x) = ½(x − y)² + α|x|, and subtract the dual's value.",
    )


if __name__ == "__main__":
    app.run()
