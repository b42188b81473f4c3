"""LIGO_LW documents: noise curves and `sim_inspiral` tables."""

import io
import re
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chirpcheck.errors import InputError
from chirpcheck.formats.text import read_bytes, reading

LIMIT_MB = 100


def _first_rows(content: bytes, rows: int) -> bytes:
    """Each row of a stream ends its line with a comma, and the last without."""
    start = re.search(rb'<Stream\b[^>]*sim_inspiral:table"[^>]*>', content)
    stop = content.find(b"</Stream>", start.end()) if start else -1
    if start is None or stop < 0:
        return content
    names = content.count(b"<Column", content.rfind(b"<Table", 0, start.start()), start.start())
    ends = list(islice(re.compile(rb",[ \t\r]*\n").finditer(content, start.end(), stop), rows))
    is_row_a_line = len(ends) == rows and content.count(b",", start.end(), ends[0].end()) == names
    return content[: ends[-1].start()] + content[stop:] if is_row_a_line else content


def _load(path: Path, first: int | None = None) -> Any:
    from igwn_ligolw import ligolw, utils

    content = read_bytes(path, LIMIT_MB).removeprefix(b"\xef\xbb\xbf").lstrip()
    if b"<!ENTITY" in content:
        raise InputError(f"{path}: declares XML entities, which LIGO_LW files do not use", "Remove the declarations.")
    content = _first_rows(content, first + 1) if first else content  # an empty last cell would be lost with its row
    # Files from before 2019 have `ilwd:char` row IDs, which igwn-ligolw refuses. The IDs are not needed, so they are
    # read as strings, in a plain table that is not checked against today's columns.
    content = content.replace(b'"ilwd:char"', b'"lstring"')
    content = re.sub(rb'(<(?:Table|Stream)\b[^>]*Name=")[^"]*?(\w+):table"', rb'\1plain_\2:table"', content)
    return utils.load_fileobj(io.BytesIO(content), contenthandler=ligolw.LIGOLWContentHandler)


def read_sim_inspiral(path: Path, first: int | None = None) -> list[dict[str, Any]]:
    with reading(path, "LIGO_LW XML"):
        for table in _load(path, first).getElementsByTagName("Table"):
            if table.Name.removeprefix("plain_") == "sim_inspiral":
                return [{name: getattr(row, name) for name in table.columnnames} for row in table[:first]]
    raise InputError(f"{path}: has no sim_inspiral table", "Give an injection file, such as lalapps_inspinj writes.")


def read_frequency_series(path: Path) -> dict[str, tuple[NDArray[np.float64], NDArray[np.float64]]]:
    """Frequencies and values for each detector."""
    series = {}
    with reading(path, "LIGO_LW XML"):
        for element in _load(path).getElementsByTagName("LIGO_LW"):
            if element.hasAttribute("Name") and element.Name == "REAL8FrequencySeries":
                settings = {param.Name: param.value for param in element.getElementsByTagName("Param")}
                (array,) = element.getElementsByTagName("Array")
                values = array.array[1]
                step = float(array.getElementsByTagName("Dim")[0].Scale)
                if str(settings["instrument"]) in series:
                    raise InputError(f"{path}: holds two curves for {settings['instrument']}", "Keep one.")
                series[str(settings["instrument"])] = (settings["f0"] + step * np.arange(len(values)), values)
    if not series:
        raise InputError(f"{path}: has no REAL8FrequencySeries", "Give a PSD file, such as psd.xml.gz from GraceDB.")
    return series
