"""Finding the files that a bilby_pipe configuration names, which often has come from another machine."""

import glob
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from chirpcheck.formats.detector_data.names import STRAIN_FILE_NAME


@dataclass
class Files:
    beside: Path
    """The configuration's folder."""
    folders: Sequence[Path]
    """Where the user says to look by name, at any depth."""
    missing: list[str]
    """What was looked for and not found is added to this."""

    def _candidates(self) -> list[Path]:
        return [path for folder in self.folders for path in sorted(folder.rglob("*")) if path.is_file()]

    def find(self, written: str) -> Path:
        """bilby_pipe reads paths from the working folder, which is usually the configuration's."""
        name = os.path.expanduser(written.strip("'\""))  # noqa: PTH111 (Path's raises on ~nobody)
        direct = [folder / name for folder in (self.beside, Path.cwd())]
        found = [path for path in direct if os.path.isfile(path)][:1]  # noqa: PTH113 (Path's raises on a long name)
        found = found or [path for path in self._candidates() if path.name == Path(name).name]
        if len(found) == 1:
            return found[0]
        self.missing.append(f"{written} matches {len(found)} files" if found else f"{written} was not found")
        return direct[0]

    def matching(self, written: str | list[str]) -> list[Path]:
        """Strain may be given as a list of files, or a pattern."""
        if isinstance(written, list):
            return [self.find(str(each)) for each in written]
        found = glob.glob(str(written), root_dir=self.beside) if "*" in str(written) else []  # noqa: PTH207 (absolute)
        return [self.beside / each for each in sorted(found)] or [self.find(str(written))]

    def strain_of(self, detector: str, start: float, end: float) -> list[Path]:
        """bilby_pipe downloads strain. Here it must be in files, which GWOSC names by their detector and times."""
        names = {path: name for path in self._candidates() if (name := STRAIN_FILE_NAME.match(path.name))}
        spans = {
            path: (int(name["start"]), int(name["start"]) + int(name["duration"]))
            for path, name in names.items()
            if name["detector"] == detector
        }
        found: list[Path] = []
        reached = start
        while reached < end:
            held = [path for path, (first, last) in spans.items() if first <= reached < last]
            if not held:
                self.missing.append(f"{detector}'s strain at GPS {reached:.0f} was not found (GWOSC publishes it)")
                return [self.beside / f"{detector}-strain.hdf5"]
            found.append(max(held, key=lambda path: min(spans[path][1], end)))
            reached = spans[found[-1]][1]
        return found or [self.beside / f"{detector}-strain.hdf5"]
