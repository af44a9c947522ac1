"""Spot the mistake.

Which of these plausible claims are false, and is your own dual right?
"""

import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="Spot the mistake")

with app.setup(hide_code=True):
    import cvxpy as cp
    import marimo as mo

    import lassodual as ld


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # 9. Spot the mistake

    **Which of these plausible claims are false, and is your own dual right?** True statements are
    mixed with tempting false ones. Decide first. Then the claim is run on numbers. A number in
    brackets refers to `ld.statements.TRUE`.
    """)


@app.cell(hide_code=True)
def _():
    _true = [ld.statements.TRUE[key] for key in (2, 5, 7, 12, 13, 14, 21)]
    claims = sorted([*_true, *ld.statements.FALSE.values()], key=lambda claim: claim.text[::-1])
    place = mo.ui.slider(1, len(claims), value=1, label=f"Claim, of {len(claims)}", show_value=True)
    mo.center(place)
    return claims, place


@app.cell(hide_code=True)
def _(claims, place):
    claim = claims[place.value - 1]
    guess = mo.ui.radio({"True": True, "False": False}, value=None, inline=True)
    mo.vstack([mo.as_html(claim.text).style(font_size="1.3em"), guess], align="center")
    return claim, guess


@app.cell(hide_code=True)
def _(claim, guess):
    _truth = f"It is false. {claim.correction}" if claim.correction else "It is a theorem."
    ld.plot.mark(guess.value, claim.correction is None, why=_truth, hint=_truth)


@app.cell
def _(claim, guess):
    outcome = None if guess.value is None else claim()
    return (outcome,)


@app.cell(hide_code=True)
def _(claim, outcome):
    _shown = []
    if outcome is not None:
        _given = {name: value for name, value in claim.example.items() if value is not None}
        _given |= {name: type(f).__name__ for name, f in _given.items() if callable(f)}
        _shown = [ld.plot.table(_given)]
        for _each in outcome.comparisons:
            _holds = "holds" if _each.holds else "fails"
            _shown.append(
                ld.plot.table(
                    {
                        _each.left_name: _each.left,
                        _each.relation: _holds,
                        _each.right_name: _each.right,
                    }
                )
            )
    mo.vstack([*_shown, *(outcome.notes if _shown else [])], align="center")


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    ## Exercise

    Put together the dual of $\min_x \tfrac12\|Ax - y\|^2 + \alpha\|x\|_1$, or write your own in
    `my_dual`, with any sign or scale for its variable. It is tried on instances that are chosen to
    expose mistakes.
    """)


@app.cell(hide_code=True)
def _():
    objective = mo.ui.dropdown(
        {
            "−½‖y − p‖²": lambda y, p: -cp.sum_squares(y - p) / 2,
            "⟨y, p⟩ − ‖p‖²": lambda y, p: y @ p - cp.sum_squares(p),
            "⟨y, p⟩ − ½‖p‖²": lambda y, p: y @ p - cp.sum_squares(p) / 2,
            "⟨y, p⟩": lambda y, p: y @ p,
        },
        value="−½‖y − p‖²",
        label="maximise",
    )
    constraint = mo.ui.dropdown(
        {
            "‖Aᵀp‖₁ ≤ α": lambda A, p, alpha: cp.norm1(A.T @ p) <= alpha,
            "Aᵀp ≤ α": lambda A, p, alpha: A.T @ p <= alpha,
            "‖Aᵀp‖∞ ≤ α": lambda A, p, alpha: cp.norm_inf(A.T @ p) <= alpha,
            "‖Aᵀp‖₂ ≤ α": lambda A, p, alpha: cp.norm2(A.T @ p) <= alpha,
        },
        value="‖Aᵀp‖₁ ≤ α",
        label="subject to",
    )
    mo.hstack([objective, constraint], justify="center", gap=2)
    return constraint, objective


@app.cell
def _(constraint, objective):
    def my_dual(A, y, alpha):
        p = cp.Variable(len(y))
        return cp.Problem(cp.Maximize(objective.value(y, p)), [constraint.value(A, p, alpha)])

    checked = ld.check_dual(ld.lasso, my_dual)
    ld.plot.mark(checked.verdict, "consistent", why=checked.diagnosis, hint=checked.diagnosis)
    return (checked,)


@app.cell(hide_code=True)
def _(checked):
    _found = checked.counterexample
    _row = {"instances on which it agrees": checked.agreed}
    if _found is not None:
        _row = {
            "A": _found.A,
            "y": _found.y,
            "α": _found.alpha,
            "primal value": _found.primal_value,
            "your dual's value": _found.dual_value,
        }
    ld.plot.table(_row)


if __name__ == "__main__":
    app.run()
