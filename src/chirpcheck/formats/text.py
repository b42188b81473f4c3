"""Opening users' files: size limits, text, and libraries' failures as messages."""

import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from chirpcheck.errors import ChirpcheckError, InputError
from chirpcheck.formats.foreign import refuse_by_signature

MEGABYTE = 1_000_000
HDF5_ENDINGS = (".hdf", ".hdf5", ".h5")


def shorten(text: str, limit: int = 60) -> str:
    """Users' text as it is quoted in a message: short, and with control characters escaped."""
    return repr(text if len(text) <= limit else f"{text[:limit]}...")


def require_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(
            f"{path}: {'this is a folder' if path.is_dir() else 'no such file'}", "Give the path of a file."
        )


@contextmanager
def reading(path: Path, kind: str, fix: str = "Check that the file is whole and of that kind.") -> Iterator[None]:
    """The field's readers raise all sorts of exception on a damaged file. Each becomes one message."""
    try:
        require_file(path)
        yield
    except ChirpcheckError:
        raise
    except Exception as error:
        with suppress(OSError), path.open("rb") as stream:
            refuse_by_signature(path, stream.read(100), may_be_binary=True)
        reason = (str(error).splitlines() or [type(error).__name__])[0][:200].rstrip(".")
        raise InputError(f"{path}: cannot be read as {kind}: {reason}", fix) from error


def suffix(path: Path) -> str:
    """The ending that tells the format, under any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def opened(path: Path) -> IO[bytes] | gzip.GzipFile:
    """Unpacked, if the name ends in `.gz`."""
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _too_large(path: Path, limit_mb: float) -> InputError:
    return InputError(f"{path}: larger than {limit_mb:g} MB, the limit for this kind of file", "Give a part of it.")


def read_bytes(path: Path, limit_mb: float, first: int | None = None) -> bytes:
    """The limit holds for the unpacked size."""
    limit = int(limit_mb * MEGABYTE)
    with reading(path, "a file"), opened(path) as stream:
        content = stream.read(first or limit + 1)
    if len(content) > limit:
        raise _too_large(path, limit_mb)
    return content


def _require_text(path: Path) -> None:
    head = read_bytes(path, 1, first=4096)
    refuse_by_signature(path, head)
    if b"\0" in head:
        raise InputError(f"{path}: this is a binary or UTF-16 file, where text was expected", "Save it as UTF-8 text.")


def read_text(path: Path, limit_mb: float) -> str:
    _require_text(path)
    text = read_bytes(path, limit_mb).decode("utf-8-sig", errors="replace")
    if not text.strip():
        raise InputError(f"{path}: the file is empty.")
    return text


def read_lines(path: Path, limit_mb: float) -> Iterator[str]:
    """As they are asked for, so that the start of a large file costs no more than a small one."""
    _require_text(path)
    left = int(limit_mb * MEGABYTE)
    with io.TextIOWrapper(opened(path), encoding="utf-8-sig", errors="replace") as stream:
        while line := stream.readline(left + 1):
            if (left := left - len(line)) < 0:
                raise _too_large(path, limit_mb)
            yield line.removesuffix("\n")


def datasets_of(file: Any) -> dict[str, Any]:
    """Of an HDF5 file or group, by path."""
    names: list[str] = []
    file.visit(names.append)
    return {name: file[name] for name in names if hasattr(file[name], "shape")}
