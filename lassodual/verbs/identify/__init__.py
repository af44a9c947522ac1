"""Find the problem that an answer solves. `identify` and the diagnosis of `check` share this."""
