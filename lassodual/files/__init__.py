"""Read and write instances, and read the tables and matrices that users keep their data in."""

from lassodual.files.instance import Problem, load, problems, read_problems, save

__all__ = ["Problem", "load", "problems", "read_problems", "save"]
