"""The ways in which everyway says no. Their messages are written for the user."""


class InputError(ValueError):
    """The request is wrong, and nothing was done. The command exits with status 2."""


class ResultError(RuntimeError):
    """A run failed, or a dataset is incomplete or damaged. The command exits with status 1."""


class Incurable(ResultError):
    """Trying again can't help. The message says what can."""


class PuzzleError(Incurable):
    """The puzzle's code contradicts itself."""
