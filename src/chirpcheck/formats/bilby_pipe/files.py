"""Finding the files that a bilby_pipe configuration names, which often has come from another machine."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from chirpcheck.formats.detector_data.names import STRAIN_FILE_NAME


@dataclass
class Files:
    beside: Path
    """The configuration's folder."""
    folders: Sequence[Path]
    """Where the user says to look by name, at any depth."""
    missing: list[str] = field(default_factory=list)

    def _candidates(self) -> list[Path]:
        return [path for folder in self.folders for path in sorted(folder.rglob("*")) if path.is_file()]

    def find(self, written: str, endings: Sequence[str] = ("",)) -> Path:
        """bilby_pipe reads paths from the working folder, which is usually the configuration's."""
        names = [os.path.expanduser(written) + ending for ending in endings]  # noqa: PTH111 (Path's raises on ~nobody)
        direct = [folder / name for folder in (self.beside, Path.cwd()) for name in names]
        found = [path for path in direct if os.path.isfile(path)][:1]  # noqa: PTH113 (Path's raises on a long name)
        found = found or [path for path in self._candidates() if path.name in [Path(name).name for name in names]]
        if len(found) == 1:
            return found[0]
        self.missing.append(f"{written} matches {len(found)} files" if found else f"{written} was not found")
        return direct[0]

    def strain_at(self, detector: str, time: float) -> Path:
        """bilby_pipe downloads strain. Here it must be a file, which GWOSC names by its detector and times."""
        for path in self._candidates():
            name = STRAIN_FILE_NAME.match(path.name)
            if name and name["detector"] == detector and 0 <= time - int(name["start"]) < int(name["duration"]):
                return path
        self.missing.append(f"{detector}'s strain at GPS {time:.0f} was not found (GWOSC publishes it)")
        return self.beside / f"{detector}-strain.hdf5"
