"""Refuse what has no dual, in the words that the user wrote."""

import re
from collections.abc import Iterator
from typing import Any

import cvxpy as cp

from lassodual.errors import InputError
from lassodual.verbs.dualize.expressions import name

# An expression in a message is cut to this many characters.
QUOTED = 80
NOT_REAL = ("boolean", "integer", "complex", "imag", "hermitian")
# CVXPY writes these functions as powers.
POWERS = {0.5: "sqrt", -1: "inv_pos", 2: "square"}
SPOKEN = {"quad_over_lin": "sum_squares", "pnorm": "norm", "MulExpression": "@"}
SPOKEN |= {"DivExpression": "/", "MatrixFrac": "matrix_frac", "Prod": "prod"}


def _called(atom: Any) -> str:
    """The function that the user most likely called."""
    kind = name(atom)
    if kind == "power" and atom.p_used is not None:
        return POWERS.get(float(atom.p_used), kind)
    if kind == "quad_over_lin" and not (
        type(one := atom.args[1]) is cp.Constant and one.value == 1
    ):
        return kind
    return SPOKEN.get(kind, kind)


def _text(node: Any) -> str:
    if not node.args:
        if type(node) is cp.Constant and node.ndim and not node.name().isidentifier():
            return f"<{' × '.join(map(str, node.shape))}>"
        return re.sub(r"\.0$", "", node.name())
    if isinstance(node, cp.Expression) and name(node) == "Promote":
        return _text(node.args[0])
    parts = [_text(arg) for arg in node.args]
    sums = (name(arg) == "AddExpression" for arg in node.args)
    tight = [f"({part})" if is_sum else part for part, is_sum in zip(parts, sums, strict=True)]
    signs = {"multiply": "*", "MulExpression": "@", "DivExpression": "/"}
    match kind := name(node):
        case "AddExpression":
            return " + ".join(parts).replace("+ -", "- ")
        case "NegExpression":
            return f"-{tight[0]}"
        case "Equality" | "Inequality":
            return f"{parts[0]} {'==' if kind == 'Equality' else '<='} {parts[1]}"
        case "index" | "special_index":
            return node.name().replace(node.args[0].name(), tight[0], 1)
        case _ if kind in signs:
            return f" {signs[kind]} ".join(tight)
    called = _called(node)
    parts += [_text(node.p)] if called == "power" else []
    return f"{called}({', '.join(parts[:1] if called == 'sum_squares' else parts)})"


def quoted(node: Any) -> str:
    """An expression or a constraint on one short line, with arrays shown by their shapes."""
    text = " ".join(_text(node).split())
    return text[:QUOTED] + ("…" if text[QUOTED:] else "")


def _curved(node: Any) -> Iterator[str]:
    if hasattr(node, "is_atom_affine") and not (node.is_atom_affine() or node.is_constant()):
        yield _called(node)
    for arg in node.args:
        yield from _curved(arg)


def require_convex(problem: Any) -> None:
    """Raise an `InputError` unless this is a continuous, real, convex problem with variables."""
    if not isinstance(problem, cp.Problem):
        raise InputError(f"Expected a cvxpy.Problem, but got {type(problem).__name__}.")
    for leaf in problem.variables():
        for attribute in NOT_REAL:
            if leaf.attributes[attribute]:
                raise InputError(
                    f"The variable {leaf.name()} is declared {attribute}. Only problems in "
                    "continuous, real variables have a dual here."
                )
    for constraint in problem.constraints:
        if isinstance(constraint, cp.FiniteSet):
            raise InputError(
                f"FiniteSet makes {quoted(constraint.expre)} discrete. Only problems in "
                "continuous, real variables have a dual here."
            )
    if not problem.is_dcp():
        part = next(each for each in (problem.objective, *problem.constraints) if not each.is_dcp())
        where = "a constraint" if isinstance(part, cp.Constraint) else "the objective"
        culprit = part
        while broken := [arg for arg in culprit.args if not arg.is_dcp()]:
            culprit = broken[0]
        atoms = ", ".join(sorted(set(_curved(culprit)))) or "its terms"
        raise InputError(
            f"The problem is not convex by CVXPY's DCP rules: {where} breaks them with {atoms}, "
            f"in {quoted(culprit)}. Check its signs, and declare each parameter that multiplies "
            "an atom nonneg."
        )
    if not any(variable.size for variable in problem.variables()):
        raise InputError("The problem has no variables.")
