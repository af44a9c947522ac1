"""Read and write instances, and read the tables and matrices that users keep their data in."""

from lassodual.files.coefficients import read_coefficient_table, read_coefficients
from lassodual.files.instance import Problem, load, problems, read_problems, save
from lassodual.files.tables import Table, read_table
from lassodual.files.vectors import read_vector

__all__ = [
    "Problem",
    "Table",
    "load",
    "problems",
    "read_coefficient_table",
    "read_coefficients",
    "read_problems",
    "read_table",
    "read_vector",
    "save",
]
