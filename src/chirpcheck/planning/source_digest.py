"""The source that a stage can run: its module, and every module of the package that this imports."""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from chirpcheck.hashing import file_sha256
from chirpcheck.layout import PACKAGE


def imported_files(module: str, package: Path = PACKAGE) -> dict[str, str]:
    """The SHA-256 of each file, by its path under the package. Imports inside functions count too."""
    found: set[Path] = set()
    waiting = [module]
    while waiting:
        for file in _files_of(waiting.pop(), package):
            if file not in found:
                found.add(file)
                waiting += _imports(file.read_bytes(), file.parent.relative_to(package.parent).parts)
    return {file.relative_to(package).as_posix(): file_sha256(file) for file in sorted(found)}


def _files_of(module: str, package: Path) -> Iterator[Path]:
    """Importing a module also runs the packages above it."""
    top, *parts = module.split(".")
    if top == package.name:
        for depth in range(len(parts) + 1):
            stem = package.joinpath(*parts[:depth])
            yield from (file for file in (stem / "__init__.py", stem.with_suffix(".py")) if file.is_file())


@cache
def _imports(source: bytes, parent: tuple[str, ...]) -> tuple[str, ...]:
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = parent[: len(parent) + 1 - node.level] if node.level else ()
            names += [".".join(filter(None, [*base, node.module, alias.name])) for alias in node.names]
    return tuple(names)
