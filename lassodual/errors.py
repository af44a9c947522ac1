"""The one exception that users are meant to catch."""


class InputError(ValueError):
    """Bad input. The message says what was expected, what came, and what to do."""
