"""The arguments that give stock pycbc_inference a job's data."""

import configparser
import json
from pathlib import Path

from chirpcheck.infer.engines.job import JOB

CONFIG = "job.ini"


def pycbc_command(config: Path, folder: Path, cores: int) -> list[str]:
    """Writes the user's configuration into the job folder, with the job's data and bands in place of its own."""
    job = json.loads((folder / JOB).read_text(encoding="utf-8"))
    segment, detectors = job["segment"], job["detectors"]

    def each(key: str) -> str:
        return " ".join(f"{name}:{detector[key]}" for name, detector in detectors.items())

    parser = configparser.RawConfigParser(inline_comment_prefixes=(";",))
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    parser.read_string(config.read_text(encoding="utf-8-sig"), config.name)
    # PyCBC cuts at whole seconds. The frames repeat, so an earlier start only turns the segment round.
    start = int(segment["start_time"] // 1) - int(segment["trigger_time"] // 1)
    parser["data"] = {
        "instruments": " ".join(detectors),
        "trigger-time": str(int(segment["trigger_time"] // 1)),
        "analysis-start-time": str(start),
        "analysis-end-time": str(start + int(segment["duration"])),
        "sample-rate": str(int(segment["sample_rate"])),
        "pad-data": "8",
        "frame-files": each("frame"),
        "channel-name": " ".join(detector["channel"] for detector in detectors.values()),
        "psd-file": each("psd"),
    }
    model = {name: value for name, value in parser["model"].items() if not name.endswith("-frequency-cutoff")}
    ends = (f"{name}:{detector['f_high'] + 1 / segment['duration']}" for name, detector in detectors.items())
    model |= {"low-frequency-cutoff": each("f_low"), "high-frequency-cutoff": " ".join(ends)}  # it leaves the last out
    parser["model"] = model
    with (folder / CONFIG).open("w", encoding="utf-8") as stream:
        parser.write(stream)
    files = ["--config-files", CONFIG, "--output-file", "posterior.hdf"]
    return ["pycbc_inference", *files, "--seed", str(job["seed"]), "--nprocesses", str(cores), "--force"]
