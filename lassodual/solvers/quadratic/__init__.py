"""Least squares with an ℓ1 penalty, solved to rounding."""
