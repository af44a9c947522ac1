"""From the primal to the dual.

Where does the dual come from, and why do the two values meet?
"""

import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="From the primal to the dual")

with app.setup(hide_code=True):
    import marimo as mo
    import numpy as np

    import lassodual as ld


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 3. From the primal to the dual

    **Where does the dual come from, and why do the two values meet?** The Lasso fits data $y$ by
    the columns of a matrix $A$, and a penalty $\alpha$ keeps the coefficients $x$ small. This is
    the *primal* problem (P), and its least value is $P^*$. Its *dual* (D) is a second problem,
    whose every value is a lower bound on $P^*$. You will derive it, in four moves:

    1. Name the fit $z = Ax$, and put a price $p$ on breaking that equation. The objective plus
       what is paid is the *Lagrangian* $L$.
    2. Minimise $L$ over $z$ and over $x$, separately. Each minimum is a *conjugate*,
       $f^*(v) = \sup_z \{\langle v, z\rangle - f(z)\}$, with a minus sign.
    3. Keep the prices at which both minima are finite, and choose the best of them.
    4. Find the way back from that $p$ to $x$.

    Here $\langle a, b\rangle = \sum_i a_i b_i$, $\|a\|^2 = \langle a, a\rangle$,
    $\|a\|_1 = \sum_i |a_i|$ and $\|a\|_\infty = \max_i |a_i|$. **Type each step and press Enter.**
    It is tried on numbers, so any equal form is right.
    """)


@app.cell
def _():
    lasso = ld.lasso([[2, 1], [1, 3], [0, 1]], [5, 4, 1], 1.5)
    ld.exercise(lasso)
    return (lasso,)


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Why the two values meet

    Write $P(x)$ for the primal's value and $D(p)$ for the dual's. For any $x$, and any $p$ with
    $\|A^\top p\|_\infty \le \alpha$, their difference is the *gap*

    $$P(x) - D(p) = \tfrac12\|y - Ax - p\|^2 +
    \big(\alpha\|x\|_1 - \langle A^\top p, x\rangle\big).$$

    Neither term is negative, so $D(p) \le P(x)$: this is *weak duality*. Now take a solution
    $x^*$, and its residual $p = y - Ax^*$. The first term vanishes. No small move improves $x^*$,
    so each column has $|A_j^\top p| \le \alpha$, with
    $A_j^\top p = \alpha \operatorname{sign} x^*_j$ where $x^*_j \ne 0$. So this $p$ is feasible,
    and the second term vanishes too. The gap is zero, which is *strong duality*.

    Below, a solver improves one coefficient at a time, and each step, a *sweep*, visits both. The
    orange curve is $P(x)$, and the blue one is $D(p)$ for a feasible $p$ made from the residual.
    The gap, in green, proves how far the solver has still to go. On the right it is a share of
    $P(x)$, and it levels off at the computer's rounding. **Add sweeps, and watch it close.**
    """)


@app.cell
def _():
    def _closing(A, y, alpha, sweeps):
        model, x = ld.lasso(A, y, alpha), np.zeros(2)
        iterates = [x.copy()]
        for _ in range(sweeps):
            for j, column in enumerate(A.T):
                v = column @ (y - A @ x + column * x[j])
                x[j] = np.sign(v) * max(abs(v) - alpha, 0) / (column @ column or 1)
            iterates.append(x.copy())
        last = ld.bounds(model, x)
        numbers = {"x": x, "D(p)": last.lower, "P(x)": last.upper, "gap": last.upper - last.lower}
        return ld.plot.closing(model, iterates), ld.plot.table(numbers, zero=1e-9)

    ld.course.explore(
        _closing,
        A=ld.course.Entries("A", value=[[2, 1], [1, 3], [0, 1]], limit=4, step=0.5),
        y=ld.course.Entries("y", value=[5, 4, 1], limit=6, step=0.5),
        alpha=ld.course.Slider("α", np.linspace(0, 20, 41), value=1.5),
        sweeps=ld.course.Slider("Sweeps", range(31), value=8),
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    The table is for the last sweep. The value that the two meet at is unique, and so is $p^*$. But
    **$x^*$ need not be unique**: two equal columns can share their coefficient in any proportion.

    ## The problems that it yields

    (P) and (D) are ordinary CVXPY problems. So is (D′), which minimises $\|y - p\|^2$ over the
    dual's feasible set. The table solves all three separately, on the numbers that you derived
    with. The first two have one value, and (D′) has $\|y\|^2 - 2P^*$. **Raise $\alpha$ to 18:**
    now $y$ itself is feasible, so (D′) is zero.
    """)


@app.cell
def _(lasso):
    def _solved(alpha):
        model = lasso.with_alpha(alpha)
        problems = {"(P)": model.primal(), "(D)": model.dual(), "(D′)": model.projection()}
        values = {name: problem.solve(solver="CLARABEL") for name, problem in problems.items()}
        values["‖y‖² − 2P*"] = model.y @ model.y - 2 * ld.solve(model).value
        return ld.plot.table(values, zero=1e-6)

    ld.course.explore(
        _solved,
        alpha=ld.course.Slider("α", np.linspace(0, 20, 41), value=1.5),
        stills=[{}, {"alpha": 18}],
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Other routes

    Books reach the same dual by subgradients, by conjugates alone, from the optimality (KKT)
    conditions, or by swapping min and max. When you have finished your own derivation, choose one
    to read. A *subgradient* of $f$ at $z$ is the slope of a plane that touches $f$ there from
    below, and $\partial f(z)$ is the set of them.
    """)


@app.cell
def _(lasso):
    ld.course.explore(
        lambda route: ld.derive(lasso, route) if route else [],
        route=ld.course.Choice(
            "Route", ["lagrangian", "subgradients", "conjugates", "kkt", "minimax"], value=None
        ),
        stills=[{"route": "conjugates"}],
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Exercise
    """)


@app.cell(hide_code=True)
def _():
    ld.course.ask(
        r"Solve the dual by hand for $A = 2$, $y = 5$ and $\alpha = 3$. What is its optimal value?",
        ld.solve(ld.lasso([[2]], [5], 3)).value,
        why=r"The constraint $|2p| \le 3$ stops $p$ at 1.5, and the primal agrees, at $x = 1.75$.",
        hint=r"Maximise $yp - \tfrac12 p^2$ subject to $|Ap| \le \alpha$.",
        value=None,
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## What you have learnt

    - A dual comes from pricing a constraint, and minimising over everything else.
    - The loss's conjugate gives the dual's objective, and the penalty's gives its constraint.
    - Any feasible $p$ bounds the optimum from below, and the residual of a solution closes the
      gap.
    """)


if __name__ == "__main__":
    app.run()
