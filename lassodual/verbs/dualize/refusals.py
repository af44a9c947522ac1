"""Refuse what has no dual, in the words that the user wrote."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import cvxpy as cp
import numpy as np
import scipy.sparse as sp

from lassodual.errors import InputError
from lassodual.verbs.dualize.expressions import name

# An expression in a message is cut to this many characters.
QUOTED = 80
NOT_REAL = ("boolean", "integer", "complex", "imag", "hermitian")
# CVXPY writes these functions as powers.
POWERS = {0.5: "sqrt", -1: "inv_pos", 2: "square"}
SPOKEN = {"quad_over_lin": "sum_squares", "pnorm": "norm", "MulExpression": "@"}
SPOKEN |= {"DivExpression": "/", "MatrixFrac": "matrix_frac", "Prod": "prod"}
REAL_ONLY = "Only problems in continuous, real variables have a dual here."

# What to call some leaves, by their `id`.
Letters = dict[int, str]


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


def _options(atom: Any, letters: Letters) -> list[str]:
    """The arguments that tell two calls of one function apart."""
    found = [_text(atom.p, letters)] if _called(atom) == "power" else []
    if name(atom) == "pnorm" and atom.original_p != 2:
        found.append(f"{atom.original_p}")
    axis = getattr(atom, "axis", None)
    return found if axis is None else [*found, f"axis={axis}"]


def _text(node: Any, letters: Letters) -> str:
    if not node.args:
        if id(node) in letters:
            return letters[id(node)]
        if type(node) is cp.Constant and node.ndim and not node.name().isidentifier():
            return f"<{' × '.join(map(str, node.shape))}>"
        return re.sub(r"\.0$", "", node.name())
    if isinstance(node, cp.Expression) and name(node) == "Promote":
        return _text(node.args[0], letters)
    parts = [_text(arg, letters) for arg in node.args]
    signs = {"multiply": "*", "MulExpression": "@", "DivExpression": "/"}

    def held(k: int, *products: str) -> str:
        return f"({parts[k]})" if name(node.args[k]) in ("AddExpression", *products) else parts[k]

    match kind := name(node):
        case "AddExpression":
            return " + ".join(parts).replace("+ -", "- ")
        case "NegExpression":
            return f"-{held(0)}"
        case "Equality" | "Inequality":
            return f"{parts[0]} {'==' if kind == 'Equality' else '<='} {parts[1]}"
        case "index" | "special_index":
            return node.name().replace(node.args[0].name(), held(0, *signs), 1)
        case "transpose" if node.ndim == 2:
            return f"{held(0, *signs)}.T"
        case _ if kind in signs:
            return f"{held(0)} {signs[kind]} {held(1, *signs)}"
    called = _called(node)
    shown = parts[:1] if called == "sum_squares" else parts
    return f"{called}({', '.join(shown + _options(node, letters))})"


def quoted(node: Any, letters: Letters | None = None) -> str:
    """An expression or a constraint on one short line, with arrays shown by their shapes."""
    text = " ".join(_text(node, letters or {}).split())
    return text[:QUOTED] + ("…" if text[QUOTED:] else "")


def _joining(node: Any, flawed: Callable[[Any], bool]) -> Iterator[Any]:
    """The parts that have a flawed argument, innermost first, but none inside a constant."""
    for arg in [node.objective, *node.constraints] if isinstance(node, cp.Problem) else node.args:
        if not isinstance(arg, cp.Expression) or arg.variables():
            yield from _joining(arg, flawed)
    if any(isinstance(arg, cp.Expression) and flawed(arg) for arg in node.args):
        yield node


def _holds_nan(node: Any) -> bool:
    values = (each.value for each in node.constants())
    return any(np.isnan(value.data if sp.issparse(value) else value).any() for value in values)


def _require_real_data(problem: cp.Problem) -> None:
    if any(leaf.is_complex() for leaf in (*problem.constants(), *problem.parameters())):
        for part in _joining(problem, lambda arg: arg.is_complex()):
            raise InputError(
                f"The problem has complex data, in {quoted(part)}. Write its real and imaginary "
                "parts apart."
            )
    for part in _joining(problem, _holds_nan) if _holds_nan(problem) else ():
        raise InputError(f"The data must be finite, but hold NaN in {quoted(part)}.")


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
                raise InputError(f"The variable {leaf.name()} is declared {attribute}. {REAL_ONLY}")
    for constraint in problem.constraints:
        if isinstance(constraint, cp.FiniteSet):
            raise InputError(f"FiniteSet makes {quoted(constraint.expre)} discrete. {REAL_ONLY}")
    _require_real_data(problem)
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
