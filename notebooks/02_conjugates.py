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

    **Can the lines beneath a function tell you the function?** Fix a slope $s$, and raise a line
    of that slope until it touches $f$. It crosses the vertical axis at $-f^*(s)$, where

    $$f^*(s) = \sup_x\ \{s\,x - f(x)\}$$

    is the *conjugate* of $f$, and sup is the least upper bound. Every dual problem in this course
    is made of conjugates.

    On the left, $f$ is orange and the line is blue. The green bar is the gap between them at the
    point $x$. On the right is $f^*$, traced in dark blue up to your $s$. If no line of that slope
    fits beneath $f$, then $f^*(s) = +\infty$, which is drawn as a shaded band with a dotted top.
    **Slide $s$ to trace $f^*$, and then slide $x$ until the gap closes.**

    Among the choices of $f$, *Huber* is $\tfrac12 x^2$ up to $|x| = 1$ and straight beyond. The
    *indicator* of a set is 0 on the set and $+\infty$ off it.
    """)


@app.cell
def _():
    def _line(f, s, x):
        star = f.conjugate()(s)
        numbers = {"f(x)": f(x), "f*(s)": star, "s·x": s * x}
        numbers["gap f(x) + f*(s) − s·x"] = f(x) + star - s * x
        return ld.plot.conjugate(f, s, x), ld.plot.table(numbers, zero=1e-12)

    _functions = {
        "½x²": ld.functions.SquaredNorm(),
        "|x|": ld.functions.L1(),
        "Huber": ld.functions.Huber(1),
        "exp x": ld.functions.Exp(),
        "indicator of [−1, 2]": ld.functions.Box(-1, 2),
    }
    ld.course.explore(
        _line,
        f=ld.course.Choice("f", _functions, value="½x²"),
        s=ld.course.Slider("s", np.linspace(-2.5, 2.5, 101), value=1),
        x=ld.course.Slider("x", np.linspace(-2.5, 2.5, 101), value=-1),
        stills=[{}, {"f": "|x|", "s": 1.5}],
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    The table adds up the green gap. It is never negative, which is the *Fenchel–Young inequality*,
    and it is zero exactly when $s$ is a slope of $f$ at $x$.

    Now choose $|x|$. No line steeper than 1 fits beneath it, so its conjugate is the indicator of
    $[-1, 1]$. This is where the Lasso's dual gets its constraint.

    ## A function that is not convex

    Lines cannot reach into a dent, so conjugating twice fills it. Below, $f(x) = x^4/4 - b\,x^2/2$
    is orange, its second conjugate $f^{**}$ is dashed blue, and what has been filled is green. The
    table gives both at $x = 0$. **Lower $b$ to 0:** the dent goes, the two curves meet, and $f^*$
    loses its kink.
    """)


@app.cell
def _():
    def _dent(b):
        grid = np.linspace(-2.2, 2.2, 441)
        found = ld.functions.numerical_conjugate(grid**4 / 4 - b * grid**2 / 2, grid)
        f, filled = (round(np.interp(0, grid, v), 3) for v in (found.values, found.biconjugate))
        return ld.plot.biconjugate(found.values, grid), ld.plot.table({"f(0)": f, "f**(0)": filled})

    ld.course.explore(_dent, b=ld.course.Slider("b", np.linspace(-1, 2.25, 66), value=1.5))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Indicators and support functions

    For vectors, $s\,x$ becomes $\langle s, x\rangle = \sum_j s_j x_j$. The conjugate of a set's
    indicator is then its *support function*, $\max\{\langle s, x\rangle : x \text{ in the set}\}$:
    how far the set reaches along $s$. For a unit ball, that is the dual norm.

    The set here is the orange triangle, and the black arrow $s$ has length 1. The blue line is the
    last one that touches the set, and the blue curve is its distance from the origin. **Turn
    $s$:** the curve has a kink wherever the line passes from one corner to the next. The table
    checks the conjugate against the best of the three corners.
    """)


@app.cell
def _():
    def _reach(angle):
        corners = np.array([[2, -1], [-1, 2], [-1, -1]])
        triangle = ld.functions.Polyhedron([[1, 1], [-1, 0], [0, -1]], [1, 1, 1])
        s = np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])
        numbers = {
            "conjugate of the indicator": triangle.conjugate()(s),
            "best corner's ⟨s, x⟩": (corners @ s).max(),
        }
        return ld.plot.support(corners, s), ld.plot.table(numbers)

    ld.course.explore(
        _reach, angle=ld.course.Slider("The angle of s", np.linspace(0, 360, 73), value=25)
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Exercise
    """)


@app.cell(hide_code=True)
def _():
    ld.course.ask(
        r"For $f(x) = \tfrac12 Q x^2$ with $Q = 4$, what is $f^*(6)$?",
        ld.functions.Quadratic([[4]]).conjugate()(6),
        why=r"The conjugate of $\tfrac12 Q x^2$ is $\tfrac12 s^2/Q$.",
        hint=r"The line touches where $f'(x) = 6$. Work out $s\,x - f(x)$ there.",
        value=None,
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## What you have learnt

    - $f^*$ records the highest line of each slope beneath $f$, and is $+\infty$ where there is
      none.
    - The lines give back $f$ if it is convex and *closed* (lower semicontinuous). Otherwise
      $f^{**}$ lies below $f$ somewhere.
    - A square's conjugate is a square, and a norm's is the indicator of the dual norm's unit ball.
    """)


if __name__ == "__main__":
    app.run()
