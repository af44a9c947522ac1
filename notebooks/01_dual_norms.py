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

    **How large can $\langle z, x\rangle$ get while $z$ stays in a unit ball?** Here
    $\langle z, x\rangle = \sum_j z_j x_j$, and the *unit ball* of a norm is the set $\|z\| \le 1$.
    The answer is itself a norm of $x$, the *dual norm*:

    $$\|x\|_* = \max\{\langle z, x\rangle : \|z\| \le 1\}.$$

    It matters because the Lasso penalises one norm, and its dual problem is bounded by the dual
    norm. We try the $\ell_p$ norms, $\|z\|_p = (\sum_j |z_j|^p)^{1/p}$, which end in
    $\|z\|_\infty = \max_j |z_j|$.

    On the left, the black arrow is $x$ and the orange shape is the $\ell_p$ ball. Along the grey
    line $\langle z, x\rangle$ is constant. The line has been pushed out until it is about to leave
    the ball, so it touches at the best $z$. On the right, in blue, is the ball of the dual norm,
    with $x$ scaled to its edge and the grey line that touches it there. **Drag $x$ by its ring,
    and slide $p$ from 1 to ∞.** As one ball grows corners, the other grows flat sides.
    """)


@app.cell
def _():
    def _balls(p, x):
        norm = ld.functions.Lp(p)
        dual = norm.dual()
        z, u = dual.subgradient(x), norm.subgradient(x)
        numbers = {"q": float(dual.order), "z": z, "⟨z, x⟩": z @ x, "‖x‖_q": dual(x)}
        numbers |= {"u": u, "⟨u, x⟩": u @ x, "‖x‖_p": norm(x)}
        return ld.plot.dual_norm(norm, x, reach=2.1), ld.plot.table(numbers, zero=1e-12)

    ld.course.explore(
        _balls,
        p=ld.course.Slider("p", [*np.linspace(1, 4, 31), 5, 6, 8, 12, 20, np.inf], value=1.5),
        x=ld.course.Entries("x", value=[1.4, 0.8], limit=2),
        stills=[{}, {"p": 1}],
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    In the table, $q$ solves $1/p + 1/q = 1$, and $z$ is the best point of the orange ball. Its
    value $\langle z, x\rangle$ always equals $\|x\|_q$: **the dual of $\ell_p$ is $\ell_q$.** That
    no other $z$ does better is Hölder's inequality, $|\langle z, x\rangle| \le \|z\|\,\|x\|_*$.

    The last three columns exchange the roles. There $u$ is the point of the blue ball that goes
    furthest along $x$, and $\langle u, x\rangle$ equals $\|x\|_p$: **the dual of the dual is the
    norm we began with.**

    At $p = 1$ the line always touches a corner, where all entries of $z$ but one are zero. That is
    where the Lasso's zeros come from.

    ## Matrices

    A matrix $X$ turns the circle of unit vectors $v$ (dashed) into an ellipse (black). Its
    half-axes are the *singular values* $\sigma_1 \ge \sigma_2$. The *trace norm* of $X$ is their
    $\ell_1$ norm, the size of the orange diamond through $\sigma$. The *operator norm* is their
    $\ell_\infty$ norm, the size of the blue square. So these two are each other's duals, for
    $\langle Z, X\rangle = \sum_{ij} Z_{ij} X_{ij}$. Type an entry of $X$, or drag it sideways.
    """)


@app.cell
def _():
    def _singular_values(X):
        trace = ld.functions.TraceNorm(X.shape)
        Z = trace.subgradient(X).reshape(X.shape, order="F")
        numbers = {
            "operator norm of Z": trace.dual()(Z),
            "⟨Z, X⟩": np.sum(Z * X),
            "trace norm of X": trace(X),
        }
        return ld.plot.matrix_norms(X), ld.plot.table(numbers)

    ld.course.explore(_singular_values, X=ld.course.Entries("X", value=[[2, 1], [0, 1]], limit=3))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    Here $Z$ is the best matrix of operator norm at most 1, and its value is the trace norm of $X$.

    ## Exercise
    """)


@app.cell(hide_code=True)
def _():
    ld.course.ask(
        r"For $x = (3, -4, 1)$, how large can $\langle z, x\rangle$ be if $\|z\|_\infty \le 2$?",
        2 * ld.functions.LInf().dual()([3, -4, 1]),
        why=r"It is $2\|x\|_1$, at $z = (2, -2, 2)$.",
        hint="Each entry of $z$ may be anything from −2 to 2, whatever the others are.",
        value=None,
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## What you have learnt

    - The dual norm of $x$ is the largest $\langle z, x\rangle$ over the unit ball.
    - Norms come in pairs: $\ell_1$ with $\ell_\infty$, $\ell_2$ with itself, trace with operator.
    - So the Lasso's $\ell_1$ penalty will appear in its dual as a bound on an $\ell_\infty$ norm.
    """)


if __name__ == "__main__":
    app.run()
