"""Beyond the Lasso.

Do the same few moves give the duals of other problems?
"""

import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="Beyond the Lasso")

with app.setup(hide_code=True):
    import cvxpy as cp
    import marimo as mo
    import numpy as np

    import lassodual as ld


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 10. Beyond the Lasso

    **Do the same few moves give the duals of other problems?** They do, and you will make them on
    five. Give each constraint a price, its *multiplier*, and add what is paid to the objective:
    that is the *Lagrangian* $L$. Minimise $L$ over the primal variables, keep the prices at which
    the minimum is finite, and maximise over those. Then find the way back.

    The first three problems are a loss $f(z)$ of the fit $z = Ax$, plus a penalty $g(x)$ on the
    coefficients. Their inner minima are *conjugates*,
    $f^*(v) = \sup_z \{\langle v, z\rangle - f(z)\}$, with a minus sign. Here
    $\langle a, b\rangle = a^\top b = \sum_i a_i b_i$, and $a \circ b$, typed `a*b`, is the vector
    of the products $a_i b_i$. **Type each step and press Enter.**

    ## Ridge regression

    The penalty is a square, with the weight $\gamma$, so both inner minima come from setting a
    gradient to zero. **Watch for what the dual lacks,** beside the Lasso's.
    """)


@app.cell
def _():
    ld.exercise(ld.regression([[2, 1], [1, 3], [0, 1]], [5, 4, 1], 0, l2=1.5))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Logistic regression

    Each row now belongs to class 1 or class 0, and $d_i$ is $-1$ or $+1$ accordingly, so that
    $d_i^2 = 1$. The loss is small when $z_i$ has the sign opposite to $d_i$. The penalty is the
    Lasso's, $\alpha\|x\|_1 = \alpha \sum_j |x_j|$, whose dual norm is
    $\|v\|_\infty = \max_j |v_j|$. **Work one entry at a time:** the loss's slope is bounded, and
    so the price will be.
    """)


@app.cell
def _():
    ld.exercise(ld.regression([[2, 1], [1, 3], [0, 1]], [1, 0, 1], 0.3, "logistic"))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## The group Lasso

    The columns come in groups $G_k$, and the penalty adds up the length $\|\cdot\|_2$ of each
    group's coefficients, so a group is used whole or not at all. Type `norm(x_g)` for each group's
    length, and `sum_g norm(x_g)` for their sum. **See what becomes of the Lasso's constraint on
    each column.**
    """)


@app.cell
def _():
    _A = [[2, 1, 0, 1], [1, 3, -1, 0], [0, 1, 2, 2]]
    ld.exercise(ld.regression(_A, [5, 4, 1], 1.5, penalty=ld.penalties.Group([[0, 1], [2, 3]])))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## A linear program

    Buy amounts $x \ge 0$ at the costs $c$, to meet the needs $Ax = b$. The equation has the
    multiplier $\nu$, of any sign, and the inequality has $\lambda \ge 0$. **A linear function has
    a finite minimum only if it is constant,** and that is all you need.
    """)


@app.cell
def _():
    _A = cp.Constant(np.array([[1, 2, 1], [3, 1, -1]]), name="A")
    _b, _c = cp.Constant(np.array([4, 2]), name="b"), cp.Constant(np.array([2, 3, 4]), name="c")
    _x = cp.Variable(3, name="x")
    ld.exercise(cp.Problem(cp.Minimize(_c @ _x), [_A @ _x == _b, _x >= 0]))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## The support vector machine

    The rows of $X$ are points, with the labels $y_i = \pm 1$. We seek a plane, with the normal $w$
    and the offset $b$, that has each point on its own side by a margin. A point may fall short by
    $\xi_i$, at the cost $C$ for each unit. **Minimise over $w$, $\xi$ and $b$ in turn,** and see
    which points $w$ is made of.
    """)


@app.cell
def _():
    _points = np.array([[2, 1], [1, 3], [0.5, 0.2], [-1, 0], [0, -2], [1, 0.6]])
    _X, _y = cp.Constant(_points, name="X"), cp.Constant(np.repeat([1, -1], 3), name="y")
    _w, _xi, _b = cp.Variable(2, name="w"), cp.Variable(6, name="xi"), cp.Variable(name="b")
    _cost = cp.sum_squares(_w) / 2 + cp.Parameter(name="C", nonneg=True, value=1.5) * cp.sum(_xi)
    _margins = cp.multiply(_y, _X @ _w + _b) >= 1 - _xi
    ld.exercise(cp.Problem(cp.Minimize(_cost), [_margins, _xi >= 0]))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## What you have learnt

    - A square in the primal gives a square in the dual, so ridge regression's has no constraint.
    - A loss with a bounded slope bounds the prices. For the logistic loss their sizes are
      probabilities, and the dual maximises their entropy.
    - A norm gives a bound in its dual norm: one for each column, or one for each group.
    - The dual of a linear program is a linear program, with the matrix transposed.
    - A multiplier is zero where its constraint has room. So the plane of a support vector machine
      depends only on the points that are on the margin or short of it.
    - For a problem of your own, `ld.exercise(problem)` makes the same exercise.
    """)


if __name__ == "__main__":
    app.run()
