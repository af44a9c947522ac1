"""Numbers, and the primitives over which a formula is written once and read in several ways."""
