"""The imported campaign's text, under comments that say all that the user should know of it."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from chirpcheck.campaign.dump import as_yaml
from chirpcheck.errors import InputError
from chirpcheck.formats.bilby_pipe.campaign import import_configuration
from chirpcheck.formats.bilby_pipe.conversion import Remarks
from chirpcheck.planning.imported.fit import fit, fit_waveforms, with_paths
from chirpcheck.report.words import printable


def _comments(remarks: Remarks) -> list[str]:
    sections = {
        "To correct before it runs": remarks.problems,
        "Missing files: correct the paths, or import again with --files FOLDER": remarks.missing,
        "Changed": remarks.changed,
        "Assumed": remarks.assumed,
        "Not carried over": remarks.dropped,
        "Not needed, since they concern jobs, plots or speed": [", ".join(remarks.unneeded)],
    }
    lines = []
    for heading, items in sections.items():
        if any(items):
            lines += [f"{heading}:", *(f"  {item}" for item in dict.fromkeys(items))]
    # The remarks quote the configuration, and a line break in one would end its comment.
    return list(map(printable, lines))


def _write_new(path: Path, text: str) -> None:
    try:
        with path.open("x", encoding="utf-8") as stream:
            stream.write(text)
    except OSError as error:
        raise InputError(f"{path}: cannot write a new file there ({error.strerror})", "Give another name.") from None


def write_campaign(ini: Path, output: Path | None = None, folders: Sequence[Path] = ()) -> None:
    campaign, remarks = import_configuration(ini, folders)
    fit_waveforms(campaign, remarks)
    fit(campaign, remarks)

    def written(path: Path) -> str:
        return os.path.relpath(path.absolute(), output.parent.resolve()) if output else str(path.resolve())

    lines = _comments(remarks)
    text = "".join(f"# {line}\n" for line in lines) + as_yaml(with_paths(campaign, written))
    if output:
        _write_new(output, text)
        lines.append(f"Wrote {output}. `chirpcheck plan` gives its cost.")
    else:
        print(text, end="")
    if output or not sys.stdout.isatty():
        print("\n".join(lines), file=sys.stderr)
