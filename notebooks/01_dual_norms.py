"""Dual norms.

How large can ⟨z, x⟩ get while z stays in a unit ball?
"""

import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="Dual norms")

with app.setup(hide_code=True):
    import marimo as mo
    import numpy as np

    import lassodual as ld


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 1. Dual norms

    **How large can $\langle z, x\rangle$ get while $z$ stays in a unit ball?** The answer is itself
    a norm of $x$, the *dual norm*:

    $$\|x\|_* = \max\{\langle z, x\rangle : \|z\| \le 1\}.$$

    Push a line perpendicular to $x$ outward until it is about to leave the ball. Slide $p$ and
    watch where it last touches.
    """)


@app.cell(hide_code=True)
def _():
    order = mo.ui.slider(1, 8, 0.1, value=1.5, label="p", show_value=True)
    infinite = mo.ui.switch(value=False, label="p = ∞")
    point = mo.ui.matrix(value=[1.4, 0.8], min_value=-2, max_value=2, step=0.1, label="x (drag it)")
    mo.hstack([order, infinite, point], justify="space-around", align="center")
    return infinite, order, point


@app.cell
def _(infinite, order, point):
    norm = ld.functions.Lp(np.inf if infinite.value else order.value)
    x = np.array(point.value, dtype=float)
    z = norm.dual().subgradient(x)
    ld.plot.dual_norm(norm, x)
    return norm, x, z


@app.cell(hide_code=True)
def _(norm, x, z):
    ld.plot.table(
        {
            "q": float(norm.dual().order),
            "z": z,
            "‖z‖ in ℓp": norm(z),
            "⟨z, x⟩": z @ x,
            "‖x‖ in ℓq": norm.dual()(x),
        }
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    The last two numbers agree: the dual of $\ell_p$ is $\ell_q$, where $1/p + 1/q = 1$. No other
    $z$ does better, which is Hölder's inequality, $|\langle z, x\rangle| \le \|z\|\,\|x\|_*$.
    At $p = 1$ the line always touches a corner. That is where the Lasso's zeros come from.

    ## The dual of the dual

    Exchange the roles, and maximise $\langle u, x\rangle$ over the dual ball $\|u\|_* \le 1$.
    The norm that we started from comes back.
    """)


@app.cell
def _(norm, x):
    u = norm.subgradient(x)
    ld.plot.table({"u": u, "‖u‖ in ℓq": norm.dual()(u), "⟨u, x⟩": u @ x, "‖x‖ in ℓp": norm(x)})


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Matrices

    The *trace norm* is the $\ell_1$ norm of the singular values, and the *operator norm* is their
    $\ell_\infty$ norm. So they too are each other's duals, for
    $\langle Z, X\rangle = \operatorname{tr} Z^\top X$.
    """)


@app.cell(hide_code=True)
def _():
    matrix = mo.ui.matrix(value=[[2, 1], [0, 1]], min_value=-3, max_value=3, step=0.1, label="X")
    mo.center(matrix)
    return (matrix,)


@app.cell
def _(matrix):
    X = np.array(matrix.value, dtype=float)
    trace = ld.functions.TraceNorm(X.shape)
    operator = trace.dual()
    Z = trace.subgradient(X).reshape(X.shape, order="F")
    ld.plot.matrix_norms(X)
    return X, Z, operator, trace


@app.cell(hide_code=True)
def _(X, Z, operator, trace):
    ld.plot.table(
        {"operator norm of Z": operator(Z), "⟨Z, X⟩": np.sum(Z * X), "trace norm of X": trace(X)}
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Exercise

    For $x = (3, -4, 1)$, how large can $\langle z, x\rangle$ be when $\|z\|_\infty \le 2$?
    """)


@app.cell(hide_code=True)
def _():
    answer = mo.ui.number(value=None, label="The largest value")
    mo.left(answer)
    return (answer,)


@app.cell(hide_code=True)
def _(answer):
    ld.plot.mark(
        answer.value,
        2 * ld.functions.LInf().dual()([3, -4, 1]),
        why="It is 2‖x‖₁, at z = (2, −2, 2).",
        hint="Each entry of z may be anything from −2 to 2, whatever the others are.",
    )


if __name__ == "__main__":
    app.run()
