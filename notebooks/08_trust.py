"""Can you trust a solver?

It says "optimal". How would you know if it were wrong?
"""

import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="Can you trust a solver?")

with app.setup(hide_code=True):
    import marimo as mo
    import numpy as np

    import lassodual as ld


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 8. Can you trust a solver?

    **It says "optimal". How would you know if it were wrong?** We give Clarabel, a good general
    solver, the Lasso: minimise $P(x) = \tfrac12\|Ax - y\|^2 + \alpha\|x\|_1$, with $y = (5, 4, 1)$
    and $\alpha = 1.5$. Then we multiply $y$ and $\alpha$ by $10^{-k}$, as a change of units does.
    The solution only shrinks by the same factor, but the solver's tolerances do not.

    Pink crosses are the solver's answer, and dots are the optimum. On the left are the
    coefficients, with the optimum in orange. On the right is each column's *correlation*
    $A_j^\top p$ with the residual $p = y - Ax$. At the optimum (blue) it lies on the edge of the
    band $\pm\alpha$ for every nonzero coefficient. **Slide $k$ upward, and watch the crosses, and
    what Clarabel says.**
    """)


@app.cell
def _():
    def _units(A, k):
        model = ld.lasso(A, 10.0**-k * np.array([5, 4, 1]), 10.0**-k * 1.5)
        problem = model.primal()
        problem.solve(solver="CLARABEL")
        x = problem.var_dict["x"].value
        own, checked = ld.bounds(model, x), ld.check(model, x)
        numbers = {
            "Clarabel says": problem.status,
            "P(x)": own.upper,
            "D(p)": own.lower,
            "gap / P(x)": float(f"{1 - own.lower / own.upper:.2g}"),
            "P(better x)": "none needed" if checked.better is None else checked.upper,
            "verdict": checked.verdict,
        }
        return ld.plot.answer(model, x), ld.plot.table(numbers)

    ld.course.explore(
        _units,
        A=ld.course.Entries("A", value=[[2, 1], [1, 3], [0, 1]], limit=4, step=1),
        k=ld.course.Slider("k", range(11), value=0),
        stills=[{}, {"k": 7}],
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    The table's first numbers come from the solver's $x$ alone. Its residual, shrunk until the
    correlations fit in the band, is a point $p$ of the dual problem, whose value
    $D(p) = \langle y, p\rangle - \tfrac12\|p\|^2$ is at most the optimum. So $x$ is at most the
    *gap* $P(x) - D(p)$ too high, and **a small gap proves $x$ right with no second opinion.**

    A large gap only raises doubt, since $p$ may be to blame. **To prove $x$ wrong takes a better
    point.** `ld.check` solves the problem to find one, and its verdict is *fail* if $P(x)$ is
    proved to be more than a millionth above the optimum, rounding included.

    ## An audit

    One wrong answer is an anecdote. An audit runs a solver on a *family* of hard instances, three
    in this case, and proves each answer right or wrong. Here it judges fifty steps of proximal
    gradient, a simple solver. The families have independent columns (gaussian), similar ones
    (correlated), columns that enter together (ties) or nearly dependent ones (hilbert). **Choose
    one, and run the audit.**
    """)


@app.function
def proximal_gradient(A, y, alpha):
    x, rate = np.zeros(A.shape[1]), 1 / (np.linalg.norm(A, 2) ** 2 or 1)
    for _ in range(50):
        x = x + rate * A.T @ (y - A @ x)
        x = np.sign(x) * np.maximum(np.abs(x) - rate * alpha, 0)
    return x


@app.cell
def _():
    def _audit(family, run):
        if not run:
            return "The audit has not been run on this family."
        audit = ld.audit(proximal_gradient, family=family, count=3)
        tables = [ld.plot.table({"family": name, **row}) for name, row in audit.table.items()]
        for failure in audit.failures[:1]:
            example = {"a failure from": failure.family, "A": failure.A, "y": failure.y}
            example |= {"α": failure.alpha, "the solver's x": failure.x}
            tables.append(ld.plot.table(example | {"x*": np.array(failure.solution, dtype=float)}))
        return [f"The verdict on the family *{family}* is **{audit.verdict}**.", *tables]

    _families = ["gaussian", "correlated", "ties", "hilbert"]
    ld.course.explore(
        _audit,
        family=ld.course.Choice("Family", _families, value="correlated"),
        run=ld.course.Button("Run the audit", value=False),
        stills=[{"run": True}],
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    The audit counts the answers of each kind. One that is *wrong in silence* came with no warning.
    The last table is one failure, shrunk until it can be read, with $A$ given row by row and the
    true solution $x^*$.

    ## Exercise
    """)


@app.cell(hide_code=True)
def _():
    _bounds = ld.bounds(ld.lasso([[1]], [3], 1), x=[1], p=[1])
    ld.course.ask(
        r"""For $A = 1$, $y = 3$ and $\alpha = 1$, a solver returns $x = 1$. The point $p = 1$ has
    its correlation in the band. By how much, at most, is the solver's value above the optimum?""",
        _bounds.upper - _bounds.lower,
        why="$P(x) = 3$ and $D(p) = 2.5$, and you did not have to solve anything.",
        hint="Work out $P(x)$, and subtract $D(p)$.",
        value=None,
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## What you have learnt

    - "Optimal" means that a solver's own tolerances were met, and those depend on the units.
    - A dual point proves an answer right. A better point proves it wrong.
    - Many hard instances tell you more about a solver than one does.
    """)


if __name__ == "__main__":
    app.run()
