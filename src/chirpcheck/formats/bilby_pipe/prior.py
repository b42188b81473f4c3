"""The prior of a bilby_pipe configuration. Its text is carried over, and never run."""

import ast
from contextlib import suppress
from pathlib import Path
from typing import Any

import bilby
from bilby_pipe import utils

from chirpcheck.formats.bilby_pipe.conversion import Conversion
from chirpcheck.formats.priors.expressions import parse
from chirpcheck.formats.text import read_text
from chirpcheck.physics.parameters import DETECTOR_TIMES

BILBY_DEFAULTS = {"BBHPriorDict": "precessing_spins_bbh.prior", "BNSPriorDict": "aligned_spins_bns_tides_on.prior"}
DEFAULT_WINDOW = 0.2  # ours and bilby_pipe's


def _lines_of(path: Path) -> dict[str, str]:
    """None of a file that is missing or wrong, which the checks of the campaign report."""
    lines = {}
    with suppress(SyntaxError, RecursionError, MemoryError):
        for statement in parse(read_text(path, 1)) if path.is_file() else ():
            if isinstance(statement, ast.Assign):
                lines[ast.unparse(statement.targets[0])] = ast.unparse(statement.value)
    return lines


def _dictionary(conversion: Conversion) -> dict[str, str]:
    config = conversion.config
    lines = dict(conversion.interpreted("prior-dict", "Write it as {name = Prior(...), name = 0.5}."))
    parts = utils.comma_partition(config.written("prior-dict").replace(" ", "").replace(":", "="))
    if len({part.replace("-", "_") for part in parts if part}) > len(lines):
        raise config.error("prior-dict", "It gives a parameter two priors: keep one.")
    return {
        name.strip("'\""): text[1:-1] if text[:1] in "'\"" and len(text) > 1 else text for name, text in lines.items()
    }


def _stated(conversion: Conversion) -> tuple[Path | None, dict[str, str]]:
    """The file, if the campaign can name it, and each parameter's line."""
    config, named = conversion.config, conversion.inputs.get_default_prior_files()
    if config.peek("prior-dict"):
        return None, _dictionary(conversion)
    if (written := config.take("prior-file")) is None:
        if (kind := config.peek("default-prior")) not in BILBY_DEFAULTS:
            raise config.error("default-prior", "Add a prior-file or a prior-dict.")
        conversion.remarks.assumed.append(f"No prior is given, so it is that of bilby's {kind}, as in bilby_pipe.")
        return None, _lines_of(Path(bilby.gw.prior.DEFAULT_PRIOR_DIR, BILBY_DEFAULTS[kind]))
    if written in named and not conversion.files.beside.joinpath(written).is_file():
        return None, _lines_of(Path(named[written]))
    path = conversion.files.find(written)
    return path, _lines_of(path)


def _written_out(lines: dict[str, str], idle: list[str]) -> dict[str, Any]:
    return {name: utils.string_to_int_float(text) for name, text in lines.items() if name not in idle}


def read_prior(conversion: Conversion) -> dict[str, Any]:
    config = conversion.config
    file, lines = _stated(conversion)
    frame, reference = config.take("reference-frame"), config.take("time-reference")
    time = "geocent_time" if "geocent" in reference else f"{reference}_time"
    idle = [name for name in lines if name in ("geocent_time", *DETECTOR_TIMES) and name != time]
    if "zenith" in lines and "ra" in lines:
        idle += ["zenith", "azimuth"] if frame == "sky" else ["ra", "dec"]
    if idle:
        conversion.remarks.changed.append(
            f"The priors on {', '.join(idle)} are left out: in this reference frame bilby does not use them."
        )
    prior: dict[str, Any] = {"file": file} if file and not idle else _written_out(lines, idle)
    window = conversion.number("deltaT")
    if time not in lines and (time, window) != ("geocent_time", DEFAULT_WINDOW):
        prior[time] = f"Uniform(minimum={-window / 2}, maximum={window / 2})"
    if "black_hole" in config.peek("frequency-domain-source-model") and "lambda_" in " ".join(lines):
        conversion.remarks.changed.append("The prior has tides. bilby_pipe's black-hole source model ignores them.")
    return prior | ({} if frame == "sky" else {"reference_frame": [frame[:2], frame[2:4]]})
