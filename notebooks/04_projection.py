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

    **Where does $y$ land on $C$, and what does that say about $x^*$?** The Lasso fits data $y$ by
    the columns $A_j$ of a matrix $A$. Its solution $x^*$ minimises
    $\tfrac12\|Ax - y\|^2 + \alpha\|x\|_1$, where $\|x\|_1 = \sum_j |x_j|$ and $\alpha$ is the
    penalty. The solution $p^*$ of its dual is the point nearest to $y$ in the polyhedron

    $$C = \{p : |A_j^\top p| \le \alpha \text{ for every column } j\},$$

    and what is left over is the fit: $Ax^* = y - p^*$.

    On the left, $C$ and $p^*$ are blue, $y$ is black, and the orange arrow is the fit. Dotted
    lines part the plane into regions, each labelled with the signs of $x^*$ for a $y$ in it. On
    the right is the same point as the columns see it: $A^\top p^*$, in the square of half-side
    $\alpha$. **Drag $y$ by its ring from region to region, and watch $x^*$.**
    """)


@app.function
def projected(A, y, alpha, **look):
    model = ld.lasso(A, y, alpha)
    x, p = ld.solve(model).x, ld.project(model)
    numbers = {"p*": p, "y − p*": y - p, "Ax*": A @ x, "Aᵀp*": A.T @ p, "x*": x}
    return ld.plot.projection(model, **look), ld.plot.table(numbers, zero=1e-9)


@app.cell
def _():
    ld.course.explore(
        lambda A, y, alpha, signs: projected(A, y, alpha, regions=signs, reach=3.1),
        A=ld.course.Entries("A", value=[[1, 0.5], [0, 1]], limit=2),
        y=ld.course.Entries("y", value=[2.4, 1.6], limit=3),
        alpha=ld.course.Slider("α", np.linspace(0, 3, 61), value=1),
        signs=ld.course.Switch("Signs of x*", value=True),
        stills=[{}, {"A": [[1, -1], [-1, 1]], "y": [-2, 1.5]}],
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    In the table, $y - p^*$ comes from the projection and $Ax^*$ from solving the Lasso, and they
    agree. Column $j$ gives $C$ two parallel faces, $A_j^\top p = \pm\alpha$. A coefficient can be
    nonzero only if $p^*$ lies on one of its faces, and then it takes that face's sign: compare
    $A^\top p^*$ with $x^*$. Try these:

    - Raise $\alpha$ until $C$ swallows $y$. Then $p^* = y$ and $x^* = 0$.
    - Type 0 for the bottom right entry of $A$. Now $A$ is singular, and $C$ is an unbounded strip.
    - Lower $\alpha$ to 0. What is left of $C$ is the null space of $A^\top$: least squares.
    - Give $A$ the rows $(1, -1)$ and $(-1, 1)$. The two columns now share their faces, and can
      share the fit in any proportion. So **$x^*$ need not be unique**, though $p^*$ and $Ax^*$
      always are. A label such as (≤0, ≥0) gives what all solutions have in common.

    ## In space

    With three rows, $y$ lands on a face, an edge or a corner of $C$, which is drawn darker, and
    $x^*$ has one, two or three nonzero entries. Hidden edges are dashed. **Drag the picture to
    turn it, and drag $y$ by its ring.** The view's two numbers are its turn and tilt, in degrees.
    """)


@app.cell
def _():
    ld.course.explore(
        lambda A, y, alpha, view: projected(
            A, y, alpha, azimuth=view[0], elevation=view[1], reach=3.2
        ),
        A=ld.course.Entries("A", value=[[1, 0.3, 0], [0.2, 1, 0.3], [0, -0.3, 1]], limit=2),
        y=ld.course.Entries("y", value=[0, 2.9, 1.2], limit=4),
        alpha=ld.course.Slider("α", np.linspace(0, 3, 61), value=1),
        view=ld.course.View("View", value=(-30, 20)),
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Exercise
    """)


@app.cell(hide_code=True)
def _():
    _x = ld.solve(ld.lasso([[1, 1], [0, 1]], [-3, 3], 1)).x
    ld.course.ask(
        r"""Let $A$ have the rows $(1, 1)$ and $(0, 1)$, with $y = (-3, 3)$ and $\alpha = 1$.
    Sketch $C$, project $y$ on it, and read off the signs of $x^*$.""",
        f"({', '.join('0+−'[int(sign)] for sign in np.sign(_x))})",
        options=[f"({a}, {b})" for a in "+0−" for b in "+0−"],
        why=r"$y$ lands on the corner $p^* = (-1, 2)$, where $A^\top p^* = (-\alpha, +\alpha)$.",
        hint=r"$C$ is bounded by the lines $p_1 = \pm 1$ and $p_1 + p_2 = \pm 1$.",
        value=None,
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## What you have learnt

    - The dual solution $p^*$ is the projection of $y$ on $C$, and the fit is $y - p^*$.
    - The faces that $p^*$ lies on say which coefficients may be nonzero, and with which signs.
    - $p^*$ and the fit are unique. If columns are dependent, $x^*$ may not be.
    """)


if __name__ == "__main__":
    app.run()
