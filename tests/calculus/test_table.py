"""The table in docs/functions.md comes from the code. Run this file to write it again."""

import inspect
import re
from pathlib import Path

import numpy as np

from lassodual import functions as F

PAGE = Path(__file__).parents[2] / "docs" / "functions.md"
TABLE = re.compile(r"(?<=<!-- generated -->\n).*(?=<!-- end -->)", re.DOTALL)
DATA = dict.fromkeys("wycdabh", (2.0, 3.0)) | {"Q": np.eye(2), "G": np.eye(2), "groups": [1, 1]}
DATA |= {"seq": (3.0, 2.0), "shape": (2, 2), "delta": 1.5, "tau": 0.3, "alpha": 0.5, "l2": 0.1}
ROWS = """
L1(); L1(w); L1(positive=True); L2(); LInf(); Lp(3); WeightedNorm(L2(), w); GroupNorm(groups, w);
DualGroupNorm(groups, w); TraceNorm(shape); OperatorNorm(shape); SquaredNorm(); SquaredNorm(w);
Squared(L1()); Quadratic(Q); ElasticNet(alpha, l2); Huber(delta); Logistic(); Exp(); Hinge();
Quantile(tau); Zero(); Ball(L2(), 2); Box(a, b); Orthant(); Point(c); Polyhedron(G, h);
NegativeLog(); Power(3); Power(-1); SumLargest(2); NegativeLogDet(2); LargestEigenvalue(2);
2 * Exp(); Shift(SquaredNorm(), y); Tilt(SquaredNorm(), c); SquaredNorm() + 1;
WeightedL2(w); SortedL1(seq); DualSortedL1(seq); PoissonDeviance(y); LogSumExp(shape);
DualWeightedL2(w); Stretch(SquaredNorm(), d); Separable([L1(), SquaredNorm()], [2, 3])
"""
NAMES = {name: getattr(F, name) for name in F.__all__}
FUNCTIONS = {code.strip(): eval(code.strip(), NAMES | DATA) for code in ROWS.split(";")}


def table():
    lines = ["| Function | `f(v)` | `f*(u)` | Class of `f*` |", "|---|---|---|---|"]
    for code, f in FUNCTIONS.items():
        cells = [code, f.text(), f.conjugate().text("u"), type(f.conjugate()).__name__]
        texts = (cell.removesuffix(",  else +∞").replace("  ", " ") for cell in cells)
        lines.append("| " + " | ".join(f"`{text}`".replace("|", r"\|") for text in texts) + " |")
    return "\n".join(lines) + "\n"


def test_the_table_is_current():
    written = TABLE.search(PAGE.read_text(encoding="utf-8"))[0]
    assert written == table(), "Run: python tests/calculus/test_table.py"


def test_the_table_lists_every_function():
    listed = {type(each) for f in FUNCTIONS.values() for each in (f, f.conjugate())}
    classes = filter(inspect.isclass, NAMES.values())
    assert listed == {c for c in classes if issubclass(c, F.Function) and not inspect.isabstract(c)}


if __name__ == "__main__":
    PAGE.write_text(TABLE.sub(lambda _: table(), PAGE.read_text("utf-8")), "utf-8")
