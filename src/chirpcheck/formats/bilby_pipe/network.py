"""The detectors of a bilby_pipe configuration: their curves, bands, calibration and strain."""

from pathlib import Path
from typing import Any

from bilby.gw.detector import get_empty_interferometer

from chirpcheck.errors import InputError
from chirpcheck.formats.bilby_pipe.conversion import Conversion
from chirpcheck.formats.detector_data.catalogue import published_time
from chirpcheck.formats.detector_data.curves import Curve, read_psd
from chirpcheck.formats.detector_data.strain import read_strain
from chirpcheck.physics.shipped_curves import shipped_curve

OUR_NAMES = {"GEO600": "G1"}
Detectors = dict[str, dict[str, Any]]


def _trigger_time(conversion: Conversion) -> float:
    config = conversion.config
    stated = config.take("trigger-time")
    if not (isinstance(stated, str) and "GW" in stated):
        return 0 if stated is None else config.number("trigger-time", stated)
    if (time := published_time(stated.strip("'\""))) is None:
        raise config.error("trigger-time", "Its time is not in chirpcheck's list of events: write it in GPS seconds.")
    conversion.remarks.assumed.append(f"trigger-time = {stated} is GPS {time}, as GWOSC gives it.")
    return time


def _default_curve(conversion: Conversion, name: str) -> dict[str, Any]:
    if name not in conversion.inputs.known_detectors:
        raise conversion.config.error(
            "detectors", f"Use some of {', '.join(sorted(conversion.inputs.known_detectors))}."
        )
    detector = get_empty_interferometer(name)
    curve = (detector[0] if isinstance(detector, list) else detector).power_spectral_density
    return {"psd": Path(curve.psd_file).name} if curve.psd_file else {"asd": Path(curve.asd_file).name}


def _read_curve(conversion: Conversion, path: Path, name: str) -> tuple[Curve, dict[str, Any]]:
    """bilby takes the second column, whatever the header says."""
    try:
        return read_psd(path, None, name), {}
    except InputError:
        curve = read_psd(path, None, name, column=2)
    conversion.remarks.assumed.append(f"{path.name} does not say that it is {name}'s, but bilby_pipe uses it so.")
    return curve, {"column": 2}


def _cut_band(conversion: Conversion, detector: dict[str, Any], low: float, high: float, cause: str) -> None:
    if low > detector["f_low"] or high < detector["f_high"] - 1:
        detector.update(f_low=max(detector["f_low"], low), f_high=min(detector["f_high"], high))
        band = f"{detector['f_low']:g}-{detector['f_high']:g} Hz"
        conversion.remarks.changed.append(f"The band is cut to {band}, by {cause}.")


def _add_curve(conversion: Conversion, name: str, written: str, detector: dict[str, Any]) -> None:
    is_shipped = shipped_curve(written) is not None and not conversion.files.beside.joinpath(written).is_file()
    path = (shipped_curve(written) if is_shipped else None) or conversion.files.find(written)
    if not path.is_file():
        detector["psd"] = path
        return
    curve, column = _read_curve(conversion, path, name)
    if curve.kind == "asd":
        conversion.remarks.changed.append(
            f"{name}'s curve is an ASD, which bilby_pipe takes for a PSD. Here it is an ASD."
        )
    detector |= {curve.kind: written if is_shipped else path} | column
    _cut_band(conversion, detector, *curve.usable_band, f"{name}'s curve")  # bilby gives the rest no weight


def by_detector(conversion: Conversion, key: str, detectors: Detectors) -> dict[str, Any]:
    entries = conversion.config.entries(key)
    conversion.drop(key, {name: value for name, value in entries.items() if name not in detectors})
    return {name: value for name, value in entries.items() if name in detectors and value is not None}


def read_detectors(conversion: Conversion) -> Detectors:
    """Under bilby's names, each with its curve and its band."""
    config, inputs = conversion.config, conversion.inputs
    detectors: Detectors = {name: {} for name in conversion.interpreted("detectors", "Write it as [H1, L1].") if name}
    inputs.detectors, inputs.sampling_frequency = list(detectors), conversion.number("sampling-frequency")
    for key, edge in (("minimum-frequency", "f_low"), ("maximum-frequency", "f_high")):
        conversion.interpreted(key, "Write one number, or one for each detector, as {H1: 20, L1: 25}.")
        edges = getattr(inputs, f"{key.replace('-', '_')}_dict")
        for name, detector in detectors.items():
            detector[edge] = config.number(key, edges[name])
    if config.peek("psd-dict") and (absent := detectors.keys() - config.entries("psd-dict").keys()):
        raise config.error("psd-dict", f"bilby_pipe needs an entry for {min(absent)} too: a file, or None.")
    curves = by_detector(conversion, "psd-dict", detectors)
    for name, detector in detectors.items():
        if name in curves:
            _add_curve(conversion, name, str(curves[name]), detector)
        else:
            detector |= _default_curve(conversion, name)
    return detectors


def read_segment(conversion: Conversion) -> dict[str, float]:
    return {
        "duration": conversion.number("duration"),
        "sample_rate": conversion.number("sampling-frequency"),
        "trigger_time": _trigger_time(conversion),
        "post_trigger": conversion.number("post-trigger-duration"),
    }


def read_calibration(conversion: Conversion, detectors: Detectors) -> dict[str, Any]:
    config = conversion.config
    if config.peek("calibration-model") != "CubicSpline" or not config.peek("spline-calibration-envelope-dict"):
        return {}
    config.take("calibration-model")
    corrects = {}
    if config.peek("calibration-correction-type"):
        corrects = conversion.interpreted("calibration-correction-type", "Write data, template or {H1: data}.")
    for name, written in by_detector(conversion, "spline-calibration-envelope-dict", detectors).items():
        detectors[name]["envelope"] = conversion.files.find(str(written))
        detectors[name] |= {"envelope_corrects": corrects[name]} if name in corrects else {}
    return {"calibration": {"kind": "marginalised", "nodes": conversion.number("spline-calibration-nodes")}}


def find_strain(conversion: Conversion, detectors: Detectors, segment: dict[str, float]) -> dict[str, Any]:
    paths, channels = (by_detector(conversion, key, detectors) for key in ("data-dict", "channel-dict"))
    conversion.config.take("data-format")
    end = segment["trigger_time"] + segment["post_trigger"]
    strain = {}
    for name, detector in detectors.items():
        if name in paths:
            found = conversion.files.matching(paths[name])
        else:
            found = conversion.files.strain_of(OUR_NAMES.get(name, name), end - segment["duration"], end)
        if name in paths and channels.get(name, "GWOSC") != "GWOSC" and found[0].suffix == ".gwf":
            detector["channel"] = f"{name}:{channels[name]}"
        if found[0].is_file():
            recorded = read_strain(found[0], OUR_NAMES.get(name, name), detector.get("channel"))
            _cut_band(conversion, detector, 0, recorded.valid_to, f"{name}'s strain, which holds no higher")
        strain[OUR_NAMES.get(name, name)] = found if len(found) > 1 else found[0]
    return strain


def read_psd_estimate(conversion: Conversion, detectors: Detectors) -> dict[str, Any]:
    """bilby_pipe estimates from recorded strain the curves that it is not given."""
    config = conversion.config
    given = [name for name in detectors if config.entries("psd-dict").get(name)]
    if len(given) == len(detectors):
        return {}
    if given:
        conversion.remarks.changed.append(f"Every PSD is estimated from the strain, also that of {', '.join(given)}.")
    longest = conversion.number("psd-maximum-duration") // conversion.number("duration")
    estimate = "median" if "median" in config.take("psd-method") else "mean"
    return {"psd": {"estimate": estimate, "segments": int(min(conversion.number("psd-length"), longest))}}


def with_shared_band(detectors: Detectors) -> tuple[Detectors, dict[str, float]]:
    """Under our names. The segment's band is the widest, and a detector keeps only an edge that differs."""
    band = {"f_low": min(each["f_low"] for each in detectors.values())}
    band["f_high"] = max(each["f_high"] for each in detectors.values())
    own = {
        OUR_NAMES.get(name, name): {key: value for key, value in detector.items() if band.get(key) != value}
        for name, detector in detectors.items()
    }
    return own, band
