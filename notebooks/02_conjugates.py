"""Conjugates.

Can the lines beneath a function tell you the function?
"""

import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="Conjugates")

with app.setup(hide_code=True):
    import marimo as mo
    import numpy as np

    import lassodual as ld


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 2. Conjugates

    **Can the lines beneath a function tell you the function?** Fix a slope $s$, and raise a line of
    that slope until it touches $f$. It crosses the vertical axis at $-f^*(s)$, where

    $$f^*(s) = \sup_x\ s\,x - f(x).$$
    """)


@app.cell(hide_code=True)
def _():
    function = mo.ui.dropdown(
        {
            "½x²": ld.functions.SquaredNorm(),
            "|x|": ld.functions.L1(),
            "Huber": ld.functions.Huber(1),
            "exp x": ld.functions.Exp(),
            "indicator of [−1, 2]": ld.functions.Box(-1, 2),
        },
        value="½x²",
        label="f",
    )
    slope = mo.ui.slider(-2.5, 2.5, 0.05, value=1, label="s", show_value=True)
    place = mo.ui.slider(-2.5, 2.5, 0.05, value=-1, label="x", show_value=True)
    mo.hstack([function, slope, place], justify="space-around")
    return function, place, slope


@app.cell
def _(function, place, slope):
    f, s, x = function.value, float(slope.value), float(place.value)
    f_star = f.conjugate()
    ld.plot.conjugate(f, s, x)
    return f, f_star, s, x


@app.cell(hide_code=True)
def _(f, f_star, s, x):
    ld.plot.table(
        {
            "f(x)": f(x),
            "f*(s)": f_star(s),
            "s·x": s * x,
            "gap f(x) + f*(s) − s·x": f(x) + f_star(s) - s * x,
        }
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    The gap is never negative, which is the Fenchel–Young inequality. Slide $x$ until it closes:
    that happens exactly when $s$ is a slope of $f$ at $x$. Then choose $|x|$. No line steeper than
    1 fits beneath it, so its conjugate is an indicator. This is where the Lasso's dual gets its
    constraint.

    ## A function that is not convex

    Lines cannot reach into a dent, so conjugating twice fills it: $f^{**} \le f$, with equality for
    a closed convex $f$. Here $f(x) = x^4/4 - b\,x^2/2$.
    """)


@app.cell(hide_code=True)
def _():
    dent = mo.ui.slider(-1, 2.25, 0.05, value=1.5, label="b", show_value=True)
    mo.center(dent)
    return (dent,)


@app.cell
def _(dent):
    grid = np.linspace(-2.2, 2.2, 441)
    found = ld.functions.numerical_conjugate(grid**4 / 4 - dent.value * grid**2 / 2, grid)
    ld.plot.biconjugate(found.values, grid)
    return found, grid


@app.cell(hide_code=True)
def _(found, grid):
    _f, _envelope = (round(np.interp(0, grid, v), 3) for v in (found.values, found.biconjugate))
    ld.plot.table({"f(0)": _f, "f**(0)": _envelope})


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Indicators and support functions

    A set's *indicator* is 0 on the set and $+\infty$ off it. Its conjugate is the *support
    function*, $\max\{\langle s, x\rangle : x \text{ in the set}\}$. For a unit ball, that is the
    dual norm.
    """)


@app.cell(hide_code=True)
def _():
    angle = mo.ui.slider(0, 360, 5, value=25, label="The angle of s", show_value=True)
    mo.center(angle)
    return (angle,)


@app.cell
def _(angle):
    corners = np.array([[2, -1], [-1, 2], [-1, -1]])
    triangle = ld.functions.Polyhedron([[1, 1], [-1, 0], [0, -1]], [1, 1, 1])
    direction = np.array([np.cos(np.radians(angle.value)), np.sin(np.radians(angle.value))])
    ld.plot.support(corners, direction)
    return corners, direction, triangle


@app.cell(hide_code=True)
def _(corners, direction, triangle):
    ld.plot.table(
        {
            "conjugate of the indicator": triangle.conjugate()(direction),
            "best corner's ⟨s, x⟩": (corners @ direction).max(),
        }
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Exercise

    For $f(x) = \tfrac12 Q x^2$ with $Q = 4$, what is $f^*(6)$?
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
        ld.functions.Quadratic([[4]]).conjugate()(6),
        why="The conjugate of ½Qx² is ½s²/Q.",
        hint="The line touches where f′(x) = 6. Work out s·x − f(x) there.",
    )


if __name__ == "__main__":
    app.run()
