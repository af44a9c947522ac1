"""The square-root Lasso.

What changes when the loss is not squared?
"""

import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="The square-root Lasso")

with app.setup(hide_code=True):
    import time

    import marimo as mo
    import numpy as np

    import lassodual as ld


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 7. The square-root Lasso

    **What changes when the loss is not squared?** The Lasso's best penalty depends on the size of
    the noise, which is seldom known. The *square-root Lasso* fits data $y$ by the columns of $A$
    with

    $$\min_x\ \|Ax - y\|_2 + \lambda\|x\|_1,$$

    and its penalty $\lambda$ does not depend on the units of $y$. Here $\|\cdot\|_2$ is the length
    of a vector, $\|\cdot\|_1$ the sum of its entries' sizes and $\|\cdot\|_\infty$ the largest of
    them.

    **Derive its dual.** As for the Lasso, name the fit $z = Ax$, give that equation a price $p$,
    and minimise the Lagrangian $L$ over $z$ and $x$ by the conjugates
    $f^*(v) = \sup_z \{\langle v, z\rangle - f(z)\}$. This time the loss is a norm too.
    """)


@app.cell
def _():
    ld.exercise(ld.sqrt_lasso([[2, 1], [1, 3], [0, 1]], [5, 4, 1], 1.5), symbols="alpha=lambda")


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## The dual in a picture

    On the left, the pale blue set is $C = \{p : \|A^\top p\|_\infty \le \lambda\}$ and the dashed
    circle is the unit ball. The dual solution $p^*$ is the point of both, in darker blue, that
    goes furthest along the black arrow towards $y$. Along the grey line, $\langle y, p\rangle$ is
    constant. On the right, in orange, is the size of the residual, $\sigma = \|y - Ax^*\|_2$, at
    every $\lambda$, with a dot at yours.

    **Lower $\lambda$ into the shaded range, below $\lambda_0$.** The corner of $C$ slips inside
    the ball, the ball stops mattering, and the fit *interpolates*: $Ax^* = y$ exactly. With a
    squared loss that never happens while the penalty is positive and $y \ne 0$.
    """)


@app.cell
def _():
    def _cut(A, y, penalty):
        model = ld.sqrt_lasso(A, y, penalty)
        solution = ld.solve(model)
        sigma = np.linalg.norm(y - A @ solution.x)
        numbers = {
            "x*": solution.x,
            "primal value": model.value(solution.x),
            "⟨y, p*⟩": y @ solution.p,
            "‖p*‖₂": np.linalg.norm(solution.p),
            "σ": sigma,
            "α = λσ": penalty * sigma,
            "the Lasso's x* at α": (
                ld.solve(ld.lasso(A, y, penalty * sigma)).x if sigma > 1e-9 else "no match"
            ),
        }
        return ld.plot.sqrt_dual(model), ld.plot.table(numbers, zero=1e-9)

    ld.course.explore(
        _cut,
        A=ld.course.Entries("A", value=[[1, 0.2], [0, 1]], limit=2),
        y=ld.course.Entries("y", value=[3, 1.2], limit=4),
        penalty=ld.course.Slider("λ", np.linspace(0, 1.2, 121), value=0.84),
        stills=[{}, {"penalty": 0.5}],
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    In the table the primal's value meets the dual's, $\langle y, p^*\rangle$, and $p^*$ has length
    1 unless the fit interpolates. While $\sigma$ is not zero, $x^*$ also solves the ordinary
    Lasso, $\min \tfrac12\|Ax - y\|_2^2 + \alpha\|x\|_1$, at $\alpha = \lambda\sigma$. The size of
    the noise has moved into the penalty.

    ## Is the dual faster when there are few rows?

    With 20 rows the dual has 20 variables, however many columns there are. But each column is a
    constraint. **Time both** on random data, through CVXPY with the solver Clarabel. The table has
    each problem's optimal value, and its time on this computer.
    """)


@app.cell
def _():
    def _timed(columns, run):
        if not run:
            return "This size has not been timed."
        wide = ld.instances.draw("gaussian", loss="sqrt", rows=20, cols=columns).model()
        numbers = {}
        for name, problem in (("primal", wide.primal()), ("dual", wide.dual())):
            start = time.perf_counter()
            numbers[f"{name} value"] = problem.solve(solver="CLARABEL")
            numbers[f"{name} time"] = f"{1000 * (time.perf_counter() - start):.0f} ms"
        return ld.plot.table(numbers)

    ld.course.explore(
        _timed,
        columns=ld.course.Slider("Columns", [50, 100, 200, 500, 1000, 2000], value=200),
        run=ld.course.Button("Time both", value=False),
        stills=[{"run": True}],
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Exercise
    """)


@app.cell(hide_code=True)
def _():
    ld.course.ask(
        r"Take $A = I$ and $y = (3, 4)$. From which $\lambda$ upward is $x = 0$ optimal?",
        ld.alpha_max(ld.sqrt_lasso(np.eye(2), [3, 4], 1)),
        why=r"It is $\|A^\top y\|_\infty / \|y\|_2$, which does not depend on the units of $y$.",
        hint=r"At $x = 0$ the dual point is $y / \|y\|_2$. When does that lie in $C$?",
        value=None,
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## What you have learnt

    - A loss that is a norm gives the dual a linear objective and a second constraint, a ball.
    - Below $\lambda_0$ the fit interpolates, provided that some $x$ has $Ax = y$.
    - Above it, this is the Lasso with the penalty $\lambda\sigma$.
    - Whether the primal or the dual is faster has to be measured.
    """)


if __name__ == "__main__":
    app.run()
