"""The reference answers: solvers and certificates put together."""
