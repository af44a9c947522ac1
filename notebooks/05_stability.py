"""What is stable.

When y moves a little, how far can the answer move?
"""

import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="What is stable")

with app.setup(hide_code=True):
    import marimo as mo
    import numpy as np

    import lassodual as ld


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 5. What is stable

    **When $y$ moves a little, how far can the answer move?** Data are noisy, so this decides which
    parts of a fit can be trusted. The answer comes from a fact about projections.

    The *projection* $P(y)$ is the point of a set that is nearest to $y$. Below, two black points
    $y$ and $y'$ are projected on two blue sets, and the captions compare the black distance with
    the blue one. On a convex set the projections are never further apart than the points. On a set
    with a dent, they can be. **Bring the points together above the dent.**
    """)


@app.cell
def _():
    ld.course.explore(
        lambda apart, height: ld.plot.stability([-apart / 2, height], [apart / 2, height]),
        apart=ld.course.Slider("Distance", np.linspace(0, 2, 41), value=0.4),
        height=ld.course.Slider("Height", np.linspace(-1, 1, 41), value=0.1),
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## The residual and the fit

    The Lasso's solution $x^*$ minimises $\tfrac12\|Ax - y\|^2 + \alpha\|x\|_1$. Its residual
    $p^* = y - Ax^*$ is the projection of $y$ on the convex set
    $C = \{p : \|A^\top p\|_\infty \le \alpha\}$. So the residual is stable, and so is the fit
    $Ax^*$. With $\Delta$ for the change as $y$ moves to $y'$, the two even share one budget, which
    is called being *firmly nonexpansive*:

    $$\|\Delta p^*\|^2 + \|\Delta (Ax^*)\|^2 \le \|\Delta y\|^2.$$

    On the left, the data are black, and $C$ and the two residuals are blue. On the right, the two
    solutions are orange, and the dashed circle shows how far $y$ moved. The table has the terms of
    the inequality. **Drag $y$ and $y'$ by their rings:** the sum never passes $\|\Delta y\|^2$.

    ## Exercise

    It is tempting to say the same of $x^*$. Show that it is false: **move $y'$ so that the second
    solution leaves the dashed circle.**
    """)


@app.cell
def _():
    def _moved(A, y, other, alpha):
        model = ld.lasso(A, y, alpha)
        before, after = ld.solve(model), ld.solve(ld.lasso(A, other, alpha))
        step = after.x - before.x
        dp, dfit, dy, dx = (v @ v for v in (after.p - before.p, A @ step, other - y, step))
        numbers = {"‖Δp*‖²": dp, "‖ΔAx*‖²": dfit, "their sum": dp + dfit, "‖Δy‖²": dy, "‖Δx*‖²": dx}
        ratio = round(np.sqrt(dx / dy), 3) if dy else 0
        said = f"x* moved {ratio:g} times as far as y." if dy else "y′ is still at y."
        return (
            ld.plot.movement(model, other, reach=3.6),
            ld.plot.table(numbers, zero=1e-12),
            ld.plot.mark(ratio > 1 or None, True, why=said, hint=said, waiting=said),
        )

    ld.course.explore(
        _moved,
        A=ld.course.Entries("A", value=[[1, 1], [0, 1]], limit=2),
        y=ld.course.Entries("y", value=[3, 1], limit=3.5),
        other=ld.course.Entries("y′", value=[2.5, -1], limit=3.5),
        alpha=ld.course.Slider("α", np.linspace(0, 3, 61), value=1),
        solution=r"""From the start, take $y' = (3, 2)$. Then $p^*$ stays in its corner,
    so $\Delta x^* = A^{-1} \Delta y$, and $x^*$ moves from $(1, 1)$ to $(0, 2)$: by $\sqrt 2$,
    while $y$ moves by 1.""",
    )


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## What you have learnt

    - The residual and the fit never move further than $y$ does, whatever $A$ is.
    - The coefficients can. With independent columns they move at most $1/\sigma_{\min}$ times as
      far, where $\sigma_{\min}$ is the smallest singular value of $A$.
    - So when columns are nearly dependent, trust the predictions more than the coefficients.
    """)


if __name__ == "__main__":
    app.run()
