"""Solvers and certificates, put together into answers."""
