"""Read a formula as symbols, which can be printed, differentiated and evaluated again."""
