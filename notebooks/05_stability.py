"""What is stable.

When y moves a little, how far can the answer move?
"""

import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="What is stable")

with app.setup(hide_code=True):
    import marimo as mo
    import numpy as np

    import lassodual as ld


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 5. What is stable

    **When $y$ moves a little, how far can the answer move?** A projection on a convex set never
    pulls two points apart. On a set with a dent, it can. Move the points towards the dent.
    """)


@app.cell(hide_code=True)
def _():
    spread = mo.ui.slider(0, 2, 0.05, value=0.4, label="Distance", show_value=True)
    height = mo.ui.slider(-1, 1, 0.05, value=0.1, label="Height", show_value=True)
    mo.hstack([spread, height], justify="space-around")
    return height, spread


@app.cell
def _(height, spread):
    ld.plot.stability([-spread.value / 2, height.value], [spread.value / 2, height.value])


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## The residual and the fit

    $C$ is convex, so $p^* = P_C(y)$ is stable, and so is the fit $Ax^* = y - p^*$. They even share
    one budget, which is called being *firmly nonexpansive*:

    $$\|\Delta p^*\|^2 + \|\Delta (Ax^*)\|^2 \le \|\Delta y\|^2.$$
    """)


@app.cell(hide_code=True)
def _():
    matrix = mo.ui.matrix(value=[[1, 1], [0, 1]], min_value=-2, max_value=2, step=0.1, label="A")
    first = mo.ui.matrix(value=[3, 1], min_value=-4, max_value=4, step=0.1, label="y")
    second = mo.ui.matrix(value=[2.5, -1], min_value=-4, max_value=4, step=0.1, label="y′")
    penalty = mo.ui.slider(0, 3, 0.05, value=1, label="α", show_value=True)
    mo.hstack([matrix, first, second, penalty], justify="space-around", align="center")
    return first, matrix, penalty, second


@app.cell
def _(first, matrix, penalty, second):
    model, moved = (ld.lasso(matrix.value, y, penalty.value) for y in (first.value, second.value))
    before, after = ld.solve(model), ld.solve(moved)
    ld.plot.movement(model, moved.y)
    return after, before, model, moved


@app.cell(hide_code=True)
def _(after, before, model, moved):
    _dp, _dx, _dy = after.p - before.p, after.x - before.x, moved.y - model.y
    _dfit = model.A @ _dx
    ld.plot.table(
        {
            "‖Δp*‖²": _dp @ _dp,
            "‖ΔAx*‖²": _dfit @ _dfit,
            "their sum": _dp @ _dp + _dfit @ _dfit,
            "‖Δy‖²": _dy @ _dy,
            "‖Δx*‖²": _dx @ _dx,
        }
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Exercise

    It is tempting to say the same of $x^*$. Show that it is false. The picture starts at
    $A = \begin{pmatrix} 1 & 1 \\ 0 & 1 \end{pmatrix}$, $\alpha = 1$ and $y = (3, 1)$.
    Find a $y'$ that takes $x^*$ out of the dashed circle.
    """)


@app.cell(hide_code=True)
def _():
    answer = mo.ui.matrix(value=[3, 1], min_value=-4, max_value=4, step=0.1, label="Your y′")
    mo.left(answer)
    return (answer,)


@app.cell(hide_code=True)
def _(answer):
    _x, _moved = (ld.solve(ld.lasso([[1, 1], [0, 1]], y, 1)).x for y in ([3, 1], answer.value))
    _step = np.linalg.norm(np.subtract(answer.value, [3, 1]))
    _ratio = np.linalg.norm(_moved - _x) / (_step or 1)
    ld.plot.mark(
        round(_ratio, 3) > 1 if _step else None,
        True,
        why=f"x* moved {_ratio:.3f} times as far as y. The limit is 1/σ_min(A), about 1.618.",
        hint=f"x* moved {_ratio:.3f} times as far as y. Keep p* in its corner: there Δx* = A⁻¹Δy.",
    )


if __name__ == "__main__":
    app.run()
