"""The packages of the environment that this process runs in."""

import sys
from importlib import metadata
from pathlib import Path

from chirpcheck.store.database.connection import Row


def installed_versions() -> list[Row]:
    """Conda's packages, which include LALSuite's waveform libraries and BLAS, and then what pip added."""
    found: dict[str, Row] = {}
    for path in Path(sys.prefix, "conda-meta").glob("*-*-*.json"):
        name, version, build = path.stem.rsplit("-", 2)
        found[_normal(name)] = {"name": name, "version": version, "build": build, "origin": "conda"}
    # Importing setuptools puts its vendored packages on the path, and they are no part of the environment.
    for distribution in metadata.distributions(path=[entry for entry in sys.path if Path(entry).name != "_vendor"]):
        about = distribution.metadata
        name = _normal(about["Name"])
        found.setdefault(name, {"name": name, "version": about["Version"], "build": None, "origin": "python"})
    return [found[name] for name in sorted(found)]


def _normal(name: str) -> str:
    return name.lower().replace("_", "-")
