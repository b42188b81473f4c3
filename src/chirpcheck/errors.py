"""The errors that reach users as a message, with no traceback."""


class ChirpcheckError(Exception):
    """A failure whose message says what happened and what to do."""

    exit_status = 1


class InputError(ChirpcheckError):
    """Bad input. The message names the file, the line where there is one, and the fix."""

    exit_status = 2
