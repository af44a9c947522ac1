"""The pictures of the course. Each call returns a Matplotlib figure; `savefig` writes it."""

from lassodual.plot.bounds import closing, verification
from lassodual.plot.columns import answer, correlations, screening
from lassodual.plot.conjugates import biconjugate, conjugate, support
from lassodual.plot.geometry import projection
from lassodual.plot.norms import dual_norm, matrix_norms
from lassodual.plot.notes import mark, table
from lassodual.plot.paths import path
from lassodual.plot.square_root import sqrt_dual
from lassodual.plot.stability import movement, stability

__all__ = [
    "answer",
    "biconjugate",
    "closing",
    "conjugate",
    "correlations",
    "dual_norm",
    "mark",
    "matrix_norms",
    "movement",
    "path",
    "projection",
    "screening",
    "sqrt_dual",
    "stability",
    "support",
    "table",
    "verification",
]
