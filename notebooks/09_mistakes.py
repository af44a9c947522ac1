"""Spot the mistake.

Which of these plausible claims are false, and is your own dual right?
"""

import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="Spot the mistake")

with app.setup(hide_code=True):
    import html

    import cvxpy as cp
    import marimo as mo
    import numpy as np

    import lassodual as ld


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 9. Spot the mistake

    **Which of these plausible claims are false, and is your own dual right?** Mistakes in duality
    look like theorems, and most fall to an example with one or two numbers. **Decide first.** Then
    the claim is run on numbers: each small table has its two sides, and between them whether the
    relation holds. Green is a right answer and pink a wrong one, and your first answer counts.

    The Lasso minimises $P(x) = \tfrac12\|Ax - y\|^2 + \alpha\|x\|_1$. It has a solution $x^*$ and
    the optimal value $P^*$, and $A_j$ is a column. The dual solution $p^* = P_C(y)$ is the point
    nearest to $y$ in the dual's feasible set $C$. A star on a function marks its conjugate,
    $f^*(y) = \sup_x \{\langle y, x\rangle - f(x)\}$, and $\|\cdot\|_*$ is the dual norm.
    """)


@app.cell(hide_code=True)
def _():
    def _claim(key, text, why, **numbers):
        """A number names one of `ld.statements.TRUE`, and a word one of `ld.statements.FALSE`."""
        true = key in ld.statements.TRUE
        statement = (ld.statements.TRUE if true else ld.statements.FALSE)[key]

        def evidence():
            tables = [
                {
                    c.left_name: c.left,
                    c.relation: "holds" if c.holds else "fails",
                    c.right_name: c.right,
                }
                for c in statement(**numbers).comparisons
            ]
            given = {
                name.replace("alpha", "α"): value
                for name, value in (statement.example | numbers).items()
                if value is not None and not callable(value)
            }
            return [ld.plot.table(each, zero=1e-7) for each in [given, *tables]]

        return ld.course.Claim(text, true, why, evidence)

    ld.course.quiz(
        [
            _claim(
                "constant",
                r"The dual is to maximise $-\tfrac12\|y - p\|^2$ over $C$, and its value is "
                r"$P^*$.",
                r"That has the right solution, but the value needs the constant "
                r"$\tfrac12\|y\|^2$.",
            ),
            _claim(
                7,
                r"$\langle x, y\rangle \le f(x) + f^*(y)$ for all $x$ and $y$.",
                r"This is Fenchel–Young: a supremum is at least each of its terms. Below, $f(x) "
                r"= \tfrac12\|x\|^2$.",
                f=ld.functions.SquaredNorm(),
                y=(1, 0, 2),
            ),
            _claim(
                "rows",
                r"$p$ lies in $C$ just when $\|Ap\|_\infty \le \alpha$.",
                r"The columns bound $C$: $\|A^\top p\|_\infty \le \alpha$. Below, $p = y$, and "
                r"square brackets give 1 for true and 0 for false.",
            ),
            _claim(
                "nonexpansive",
                r"$x^*$ never moves further than $y$ does.",
                r"That holds for $p^*$ and $Ax^*$. Below, $y$ moves to $(3, 2)$, and $x^*$ from "
                r"$(1, 1)$ to $(0, 2)$.",
            ),
            _claim(
                21,
                r"Every solution has $Ax^* = y - P_C(y)$.",
                r"The residual is the dual solution, so the fit is unique even if $x^*$ is not.",
            ),
            _claim(
                "map",
                r"Any $x$ with $Ax = y - p^*$ is optimal.",
                r"It must also have $\langle A^\top p^*, x\rangle = \alpha\|x\|_1$. Below, $x = "
                r"(3, -1)$ has the right fit.",
            ),
            _claim(
                14,
                r"The conjugate of a norm is 0 on the dual norm's unit ball, and $+\infty$ "
                r"outside.",
                r"Inside that ball no $x$ beats $x = 0$. Outside, some $x$ gains, and its "
                r"multiples gain without end. Below, the norm is $\ell_1$.",
            ),
            _claim(
                2,
                r"$|\langle z, x\rangle| \le \|z\|\,\|x\|_*$ for every norm.",
                r"Scale $z$ to the unit ball, and use the definition of the dual norm. Below, "
                r"the norm is $\ell_1$.",
                z=(1, 2, 0),
            ),
            _claim(
                "maximised",
                r"To find the dual function, maximise the Lagrangian's part in $x$, which is "
                r"$\alpha\|x\|_1 - \langle A^\top p, x\rangle$.",
                r"It is minimised. Once $\alpha > 0$, its supremum is $+\infty$ for every $p$.",
            ),
            _claim(
                "bounded",
                r"$C$ is what $A^\top$ maps into a cube, so it is bounded.",
                r"It is bounded just when the rank of $A$ is its number of rows. Below it is a "
                r"strip.",
            ),
            _claim(
                12,
                r"For a positive definite $Q$, the conjugate of $\tfrac12 x^\top Q x$ is "
                r"$\tfrac12 y^\top Q^{-1} y$.",
                r"The supremum is attained at $x = Q^{-1} y$.",
                x=(1, 0),
                y=(1, 3),
            ),
            _claim(
                "active",
                r"If $|A_j^\top p^*| = \alpha$, then $x^*_j \ne 0$.",
                r"Only the converse holds. A column can touch the bound and stay at zero.",
            ),
            _claim(
                "floats",
                r"It is safe to drop column $j$ if the computed residual $p$ has $|A_j^\top p| <"
                r" \alpha$ in floating point.",
                r"Rounding puts active columns just inside: below, $1 - 0.9$ comes out as "
                r"$0.09999999999999998$. A safe rule allows for the duality gap and for "
                r"rounding.",
            ),
            _claim(
                5,
                r"$g$ is a subgradient of $\alpha\|\cdot\|_1$ at $x$ exactly when $\|g\|_\infty "
                r"\le \alpha$ and $\langle g, x\rangle = \alpha\|x\|_1$.",
                r"The plane of slope $g$ must stay under the function, and touch it at $x$.",
                g=(2, 1, -2),
            ),
            _claim(
                "inequality",
                r"If $\langle y - \theta, \theta - v\rangle \ge 0$ for all $v$ in $C$, then "
                r"$\theta = P_C(y)$.",
                r"$\theta$ must lie in $C$ too. The inequality always holds at $\theta = y$.",
            ),
            _claim(
                "holder",
                r"For $1/p + 1/q = 1$, $|\langle a, b\rangle| \le (\sum a_i^p)^{1/p} (\sum "
                r"b_i^q)^{1/q}$.",
                r"Hölder's inequality needs $|a_i|$ and $|b_i|$ on the right. Below, $b = 1$ and"
                r" the order is $p$.",
            ),
            _claim(
                13,
                r"The conjugate of the indicator of a set $C$ is $\sup\{\langle y, x\rangle : x "
                r"\in C\}$.",
                r"The indicator is 0 on the set and $+\infty$ off it, so only the set's points "
                r"compete. Below, each entry runs from $-1$ to $2$.",
                C=ld.functions.Box(-1, 2),
            ),
            _claim(
                "attained",
                r"Wherever $f^*(y)$ is finite, some $x$ attains its supremum.",
                r"For $f = \exp$ and $y = 0$, the supremum 0 is only approached, as $x \to "
                r"-\infty$.",
            ),
            _claim(
                "closed",
                r"A closed convex function is continuous.",
                r"Closed means lower semicontinuous. The indicator of $[0, 1]$ is closed, and "
                r"jumps to $+\infty$ at $x = 1$.",
            ),
            _claim(
                "estimators",
                r"With the same penalty, the losses $\|Ax - y\|_2^k$ give the same $x^*$ for $k "
                r"= 1$ and $k = 2$.",
                r"They agree only at different penalties.",
            ),
            _claim(
                "unique",
                r"The fit $Ax^*$ is unique for the loss $\|Ax - y\|_2$.",
                r"It is unique for the squared loss. Below, every $x$ from 0 to 3 is optimal.",
            ),
            _claim(
                "faster",
                r"The dual is faster to solve whenever $A$ has far fewer rows than columns.",
                r"It has few variables, but two constraints for each column, so it has to be "
                r"measured. One timing, as below, can come out either way.",
            ),
        ],
        value=None,
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Exercise

    Put together the dual of the Lasso. With the code showing, you can then rewrite `my_dual`, with
    any sign or scale for its variable. It is tried on instances that are chosen to expose
    mistakes. If it fails, the table gives one on which its value is not the Lasso's.
    """)


@app.cell
def _():
    def _checked(objective, constraint, run):
        if not (objective and constraint and run):
            return ld.plot.mark(
                None, None, why="", hint="", waiting="Choose both, and press Check."
            )

        def my_dual(A, y, alpha):
            p = cp.Variable(len(y))
            return cp.Problem(cp.Maximize(objective(y, p)), [constraint(A, p, alpha)])

        checked = ld.check_dual(ld.lasso, my_dual)
        found = checked.counterexample
        if found is None:
            return ld.plot.mark(checked.verdict, "consistent", checked.diagnosis, checked.diagnosis)
        numbers = {"A": found.A, "y": found.y, "α": found.alpha, "P*": found.primal_value}
        return (
            ld.plot.mark(False, True, why="", hint="On this instance the two values differ."),
            ld.plot.table(numbers | {"your dual's value": found.dual_value}, zero=1e-7),
            mo.Html(f"<details><summary>Why</summary>{html.escape(checked.diagnosis)}</details>"),
        )

    _objectives = {
        "−½‖y − p‖²": lambda y, p: -cp.sum_squares(y - p) / 2,
        "⟨y, p⟩ − ‖p‖²": lambda y, p: y @ p - cp.sum_squares(p),
        "⟨y, p⟩ − ½‖p‖²": lambda y, p: y @ p - cp.sum_squares(p) / 2,
        "⟨y, p⟩": lambda y, p: y @ p,
    }
    _constraints = {
        "‖Aᵀp‖₁ ≤ α": lambda A, p, alpha: cp.norm(A.T @ p, 1) <= alpha,
        "Aᵀp ≤ α": lambda A, p, alpha: A.T @ p <= alpha,
        "‖Aᵀp‖∞ ≤ α": lambda A, p, alpha: cp.norm(A.T @ p, np.inf) <= alpha,
        "‖Aᵀp‖₂ ≤ α": lambda A, p, alpha: cp.norm(A.T @ p, 2) <= alpha,
    }
    ld.course.explore(
        _checked,
        objective=ld.course.Choice("maximise", _objectives, value=None),
        constraint=ld.course.Choice("subject to", _constraints, value=None),
        run=ld.course.Button("Check", value=False),
        solution=r"""Maximise $\langle y, p\rangle - \tfrac12\|p\|^2$ subject to
    $\|A^\top p\|_\infty \le \alpha$.""",
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## What you have learnt

    - The usual slips are a lost constant, a transpose, the wrong norm and a converse taken for
      granted.
    - One small example can refute a claim. Many that agree are evidence, and no proof.
    """)


if __name__ == "__main__":
    app.run()
