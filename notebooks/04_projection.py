"""The dual is a projection.

Where does y land on C, and what does that say about x*?
"""

import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="The dual is a projection")

with app.setup(hide_code=True):
    import marimo as mo
    import numpy as np

    import lassodual as ld


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 4. The dual is a projection

    **Where does $y$ land on $C$, and what does that say about $x^*$?** The dual solution $p^*$ is
    the point nearest to $y$ in the polyhedron

    $$C = \{p : \|A^\top p\|_\infty \le \alpha\},$$

    and what is left over is the fit: $Ax^* = y - p^*$. Drag the numbers to move $y$ and $A$.
    """)


@app.cell(hide_code=True)
def _():
    matrix = mo.ui.matrix(value=[[1, 0.5], [0, 1]], min_value=-2, max_value=2, step=0.1, label="A")
    target = mo.ui.matrix(value=[2.4, 1.6], min_value=-3, max_value=3, step=0.1, label="y")
    penalty = mo.ui.slider(0, 3, 0.05, value=1, label="α", show_value=True)
    regions = mo.ui.switch(value=True, label="Signs of x*")
    mo.hstack([matrix, target, penalty, regions], justify="space-around", align="center")
    return matrix, penalty, regions, target


@app.cell
def _(matrix, penalty, regions, target):
    plane = ld.lasso(matrix.value, target.value, penalty.value)
    ld.plot.projection(plane, regions=regions.value, reach=2.6)
    return (plane,)


@app.function(hide_code=True)
def identities(model):
    x, p = ld.solve(model).x, ld.project(model)
    fit, seen = model.A @ x, model.A.T @ p
    return ld.plot.table({"p*": p, "y − p*": model.y - p, "Ax*": fit, "Aᵀp*": seen, "x*": x})


@app.cell(hide_code=True)
def _(plane):
    identities(plane)


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    Column $j$ of $A$ gives $C$ two parallel faces, $A_j^\top p = \pm\alpha$. A coefficient can be
    nonzero only if $p^*$ lies on one of its faces, and it takes that face's sign. Try these:

    - Raise $\alpha$ until $C$ swallows $y$. Then $p^* = y$ and $x^* = 0$.
    - Drag the bottom right entry of $A$ to 0. Now $A$ is singular, and $C$ is an unbounded strip.
    - Lower $\alpha$ to 0. What is left of $C$ is the null space of $A^\top$: least squares.

    ## In space

    With three rows, $y$ lands on a face, an edge or a corner, and $x^*$ has one, two or three
    nonzero entries.
    """)


@app.cell(hide_code=True)
def _():
    matrix3 = mo.ui.matrix(
        value=[[1, 0.3, 0], [0.2, 1, 0.3], [0, -0.3, 1]],
        min_value=-2,
        max_value=2,
        step=0.1,
        label="A",
    )
    target3 = mo.ui.matrix(value=[0, 3.6, 1.2], min_value=-4, max_value=4, step=0.1, label="y")
    penalty3 = mo.ui.slider(0, 3, 0.05, value=1, label="α", show_value=True)
    turn = mo.ui.slider(-180, 180, 5, value=-30, label="Turn", show_value=True)
    tilt = mo.ui.slider(-90, 90, 5, value=20, label="Tilt", show_value=True)
    mo.hstack(
        [matrix3, target3, mo.vstack([penalty3, turn, tilt], align="end")],
        widths=[2, 1, 2],
        align="center",
    )
    return matrix3, penalty3, target3, tilt, turn


@app.cell
def _(matrix3, penalty3, target3, tilt, turn):
    space = ld.lasso(matrix3.value, target3.value, penalty3.value)
    ld.plot.projection(space, azimuth=turn.value, elevation=tilt.value)
    return (space,)


@app.cell(hide_code=True)
def _(space):
    identities(space)


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Exercise

    Take $A = \begin{pmatrix} 1 & 1 \\ 0 & 1 \end{pmatrix}$, $y = (-3, 3)$ and $\alpha = 1$.
    Sketch $C$, project $y$ on it, and read off the signs of $x^*$.
    """)


@app.cell(hide_code=True)
def _():
    answer = mo.ui.dropdown(
        [f"({a}, {b})" for a in "+0−" for b in "+0−"], value=None, label="The signs"
    )
    mo.left(answer)
    return (answer,)


@app.cell(hide_code=True)
def _(answer):
    _x = ld.solve(ld.lasso([[1, 1], [0, 1]], [-3, 3], 1)).x
    ld.plot.mark(
        answer.value,
        f"({', '.join('0+−'[int(sign)] for sign in np.sign(_x))})",
        why="y lands on the corner p* = (−1, 2), where Aᵀp* = (−α, +α).",
        hint="C is bounded by the lines p₁ = ±1 and p₁ + p₂ = ±1. Try it in the picture.",
    )


if __name__ == "__main__":
    app.run()
