"""Pose CVXPY problems to Clarabel."""
