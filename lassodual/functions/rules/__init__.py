"""Rules that make new functions from old ones, each with its effect on the conjugate."""
