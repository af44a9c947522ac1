"""Follow the path from α = ∞ down."""
