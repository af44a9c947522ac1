"""Turn points into proved bounds. Nothing here imports a solver or CVXPY."""
