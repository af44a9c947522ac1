"""What only the Lasso's polyhedral dual allows: exact answers, uniqueness and the path."""
