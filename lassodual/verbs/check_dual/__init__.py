"""Grade a dual that was derived by hand."""
