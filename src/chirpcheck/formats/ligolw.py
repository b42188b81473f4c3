"""LIGO_LW documents: noise curves and `sim_inspiral` tables."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chirpcheck.errors import InputError
from chirpcheck.formats.text import read_bytes, reading

LIMIT_MB = 100


def _load(path: Path) -> Any:
    from igwn_ligolw import ligolw, utils

    content = read_bytes(path, LIMIT_MB).removeprefix(b"\xef\xbb\xbf").lstrip()
    if b"<!ENTITY" in content:
        raise InputError(f"{path}: declares XML entities, which LIGO_LW files do not use", "Remove the declarations.")
    # Files from before 2019 have `ilwd:char` row IDs, which igwn-ligolw refuses. The IDs are not needed, so they are
    # read as strings, in a plain table that is not checked against today's columns.
    content = content.replace(b'"ilwd:char"', b'"lstring"')
    content = re.sub(rb'(<(?:Table|Stream)\b[^>]*Name=")[^"]*?(\w+):table"', rb'\1plain_\2:table"', content)
    return utils.load_fileobj(io.BytesIO(content), contenthandler=ligolw.LIGOLWContentHandler)


def read_sim_inspiral(path: Path) -> list[dict[str, Any]]:
    with reading(path, "LIGO_LW XML"):
        for table in _load(path).getElementsByTagName("Table"):
            if table.Name.removeprefix("plain_") == "sim_inspiral":
                return [{name: getattr(row, name) for name in table.columnnames} for row in table]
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
                series[str(settings["instrument"])] = (settings["f0"] + step * np.arange(len(values)), values)
    if not series:
        raise InputError(f"{path}: has no REAL8FrequencySeries", "Give a PSD file, such as psd.xml.gz from GraceDB.")
    return series
