"""From the primal to the dual.

Where does the dual come from, and why do the two values meet?
"""

import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="From the primal to the dual")

with app.setup(hide_code=True):
    import re
    import types

    import marimo as mo
    import numpy as np

    import lassodual as ld


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 3. From the primal to the dual

    **Where does the dual come from, and why do the two values meet?** Choose a route and walk along
    it. Each step is generated from the model, and tried on these numbers.
    """)


@app.cell(hide_code=True)
def _():
    matrix = mo.ui.matrix(
        value=[[2, 1], [1, 3], [0, 1]], min_value=-4, max_value=4, step=0.5, label="A"
    )
    target = mo.ui.matrix(value=[5, 4, 1], min_value=-6, max_value=6, step=0.5, label="y")
    penalty = mo.ui.slider(0, 20, 0.5, value=1.5, label="α", show_value=True)
    route = mo.ui.dropdown(
        ["lagrangian", "subgradients", "conjugates", "kkt", "minimax"],
        value="lagrangian",
        label="Route",
    )
    mo.hstack([matrix, target, penalty, route], justify="space-around", align="center")
    return matrix, penalty, route, target


@app.cell
def _(matrix, penalty, target):
    model = ld.lasso(matrix.value, target.value, penalty.value)
    return (model,)


@app.cell
def _(model, route):
    derivation = ld.derive(model, route.value)
    return (derivation,)


@app.cell(hide_code=True)
def _(route):
    # The count comes from other data, so that moving A, y or α keeps the reader's place.
    _count = len(ld.derive(ld.lasso(np.eye(2), [3, 4], 1), route.value).steps)
    place = mo.ui.slider(1, _count, value=1, label=f"Step, of {_count}", show_value=True)
    mo.center(place)
    return (place,)


@app.cell(hide_code=True)
def _(derivation, place):
    step = derivation.steps[: place.value][-1]
    _reason, _about = (re.sub(r"([*_])", r"\\\1", text) for text in (step.reason, step.check.about))
    _outcome = "Checked" if step.check.passed else "Not confirmed"
    _text = f"### {step.title}\n\n$$\n{step.latex}\n$$\n\n{_reason}\n\n> {_outcome}: {_about}."
    # Unlike mo.md, this shows formulas in Jupyter too.
    types.SimpleNamespace(_repr_markdown_=lambda text=_text: text)


@app.cell(hide_code=True)
def _(derivation):
    mo.accordion({"The whole route": derivation}) if mo.running_in_notebook() else derivation


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## The problems that it yields

    The primal (P), the dual (D) and the projection (D′) are plain CVXPY problems. Solved
    separately, the first two have one value, and (D′) has $\|y\|^2 - 2P^*$.
    """)


@app.cell
def _(model):
    problems = {"(P)": model.primal(), "(D)": model.dual(), "(D′)": model.projection()}
    values = {name: problem.solve(solver="CLARABEL") for name, problem in problems.items()}
    ld.plot.table(values | {"‖y‖² − 2P*": model.y @ model.y - 2 * ld.solve(model).value})
    return (problems,)


@app.cell(hide_code=True)
def _(problems):
    _printed = "\n\n".join(f"{name}\n{problem}" for name, problem in problems.items())
    mo.plain_text(_printed.replace("]\n [", "] ["))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## The two values close

    Every $x$ has a value above the optimum, and every feasible $p$ a value below it. Take $p$ from
    the residual of $x$, and a solver knows at each step how far it still has to go.
    """)


@app.cell(hide_code=True)
def _():
    steps = mo.ui.slider(0, 30, value=8, label="Sweeps of coordinate descent", show_value=True)
    mo.center(steps)
    return (steps,)


@app.cell
def _(model, steps):
    x = np.zeros(2)
    iterates = [x.copy()]
    for _sweep in range(steps.value):
        for _j, _column in enumerate(model.A.T):
            _v = _column @ (model.y - model.A @ x + _column * x[_j])
            x[_j] = np.sign(_v) * max(abs(_v) - model.alpha, 0) / (_column @ _column or 1)
        iterates.append(x.copy())
    ld.plot.closing(model, iterates)
    return (x,)


@app.cell(hide_code=True)
def _(model, x):
    _last = ld.bounds(model, x)
    ld.plot.table({"D(p)": _last.lower, "P(x)": _last.upper, "gap": _last.upper - _last.lower})


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Exercise

    Solve the dual by hand for $A = 2$, $y = 5$ and $\alpha = 3$. What is its optimal value?
    """)


@app.cell(hide_code=True)
def _():
    answer = mo.ui.number(value=None, label="The value")
    mo.left(answer)
    return (answer,)


@app.cell(hide_code=True)
def _(answer):
    ld.plot.mark(
        answer.value,
        ld.solve(ld.lasso([[2]], [5], 3)).value,
        why="The constraint |2p| ≤ 3 stops p at 1.5, and the primal agrees, at x = 1.75.",
        hint="Maximise yp − ½p² subject to |Ap| ≤ α.",
    )


if __name__ == "__main__":
    app.run()
