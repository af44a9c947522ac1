"""Checked input, and the matrix as a model owns it."""
