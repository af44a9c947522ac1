"""The one exception that users are meant to catch."""


class InputError(ValueError):
    """Bad input. The message says what was expected, what came, and what to do."""


class NoSolution(InputError):
    """A model is proved to have no optimum. It falls along `direction` and `intercept`."""

    def __init__(self, message: str, direction: object = None, intercept: object = None) -> None:
        super().__init__(message)
        self.direction, self.intercept = direction, intercept
