"""The errors that reach users as a message, with no traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class ChirpcheckError(Exception):
    """A failure whose message says what happened and what to do."""

    exit_status = 1


class InputError(ChirpcheckError):
    """Bad input. The message names the file, the line where there is one, and the fix."""

    exit_status = 2


@contextmanager
def reported() -> Iterator[None]:
    """End the program with the error's message and exit status."""
    try:
        yield
    except ChirpcheckError as error:
        print(f"Error: {error}", file=sys.stderr)
        raise SystemExit(error.exit_status) from None
    except OSError as error:  # a full disk or a missing permission is no fault of the program
        print(f"Error: {error}", file=sys.stderr)
        raise SystemExit(1) from None
