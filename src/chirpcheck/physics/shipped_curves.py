"""The noise curves that come with the science libraries."""

from importlib.util import find_spec
from pathlib import Path


def shipped_curves() -> dict[str, Path]:
    """bilby's curves, and LALSimulation's, which PyCBC uses. They are found without importing either, which is slow."""
    spec = find_spec("bilby")
    if spec is None or spec.origin is None:
        return {}
    package = Path(spec.origin).parent
    folders = [package.parents[3] / "share" / "lalsimulation", package / "gw" / "detector" / "noise_curves"]
    return {path.name: path for folder in folders for path in sorted(folder.glob("*.txt"))}


def shipped_curve(name: str) -> Path | None:
    curves = shipped_curves()
    return curves.get(name) or curves.get(f"{name}.txt")
