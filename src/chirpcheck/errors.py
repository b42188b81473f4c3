"""The errors that reach users as a message, with no traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self


class ChirpcheckError(Exception):
    """A failure, with what to do about it. Code that needs a part of the message reads these fields."""

    exit_status = 1

    def __init__(self, reason: str, fix: str = "", place: str = "", setting: str = "") -> None:
        """`place` is a campaign's file and line, and `setting` the keys that lead there."""
        super().__init__(reason, fix, place, setting)
        self.reason, self.fix, self.place, self.setting = reason, fix, place, setting

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.place, self.setting, self.advice)))

    @property
    def advice(self) -> str:
        """The reason and the fix. A fix that starts with a capital is a sentence of its own."""
        joint = ". " if self.fix[:1].isupper() else "; "
        return f"{self.reason}{joint}{self.fix}" if self.fix else self.reason

    def at(self, place: str, setting: str) -> Self:
        return type(self)(self.reason, self.fix, place, setting)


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
