"""A campaign from a bilby_pipe configuration. What a configuration leaves out takes bilby_pipe's default."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from chirpcheck.errors import InputError
from chirpcheck.formats.bilby_pipe.config import PipeConfig, Setting, read_pipe_config, split_items
from chirpcheck.formats.bilby_pipe.files import Files
from chirpcheck.formats.detector_data.curves import read_psd
from chirpcheck.formats.text import read_text, shorten

BILBY_CURVES = {
    "H1": {"asd": "aLIGO_O4_high_asd.txt"},
    "L1": {"asd": "aLIGO_O4_high_asd.txt"},
    "V1": {"psd": "AdV_psd.txt"},
    "K1": {"psd": "KAGRA_design_psd.txt"},
}
SAMPLERS = {"dynesty": "dynesty", "nessai": "nessai", "inessai": "nessai_importance"}
SAMPLER_OPTIONS = {
    "nlive": "nlive",
    "npoints": "nlive",
    "dlogz": "tolerance",
    "stopping": "tolerance",
    "walks": "walks",
}
# Settings that say where and how fast the work is done, or what is plotted, and cannot change a posterior.
HOUSEKEEPING = re.compile(
    r"(accounting|request|scheduler|condor|htcondor|plot|local|final-result|create|summarypages)(-.*)?|outdir|webdir|"
    r"(distance|phase|time)-marginalization(-.*)?|jitter-time|n-parallel|submit|osg|queue|email|notification|getenv|"
    r"conda-env|container|singularity-image|transfer-files|log-directory|existing-dir|result-format|overwrite-outdir|"
    r"periodic-restart-time|nodes|ntasks-per-node|time|mem-per-cpu|environment-variables|generation-pool|online-pe|"
    r"additional-transfer-paths|desired-sites|disable-hdf5-locking|allow-tape|data-find-url(type)?|scitoken-issuer"
)
# bilby_pipe writes every default into a run's complete configuration. These are what chirpcheck does too.
SAME_HERE = {
    "frequency-domain-source-model": r"(bilby\.gw\.source\.)?lal_binary_(black_hole|neutron_star)",
    "likelihood-type": "GravitationalWaveTransient",
    "waveform-generator": r"bilby\.gw\.waveform_generator\.(LALCBC)?WaveformGenerator",
    "default-prior": "B(BH|NS)PriorDict",
    "reference-frame": "sky",
    "time-reference": "geocent(er)?",
    "pn-amplitude-order": "0",
    **{f"pn-{kind}-order": "-1" for kind in ("spin", "tidal", "phase")},
}


@dataclass
class Conversion:
    config: PipeConfig
    files: Files
    written: Callable[[Path], str]
    """How a path appears in the campaign."""
    changed: list[str] = field(default_factory=list)

    def file(self, setting: Setting) -> str:
        return self.written(self.files.find(setting.text))

    def band_edge(self, key: str, default: float, narrowest: Callable[..., float], names: Sequence[str]) -> float:
        setting = self.config.take(key)
        if setting is None or not setting.text.startswith("{"):
            return setting.number() if setting else default
        edges = {name: each.number() for name, each in setting.entries().items()}
        edge = narrowest((edges[name] for name in names if name in edges), default=default)
        if len(set(edges.values())) > 1:
            self.changed.append(f"{key} = {shorten(setting.text)}: one band serves all, so {edge:g} Hz is used.")
        return edge

    def segment(self, names: Sequence[str]) -> dict[str, float]:
        rate = self.config.number("sampling-frequency", 4096)
        return {
            "duration": self.config.number("duration", 4),
            "sample_rate": rate,
            "f_low": self.band_edge("minimum-frequency", 20, max, names),
            "f_high": self.band_edge("maximum-frequency", rate // 2, min, names),
            "f_ref": self.config.number("reference-frequency", 20),
            "trigger_time": self.config.number("trigger-time", 0),
            "post_trigger": self.config.number("post-trigger-duration", 2),
        }

    def curve(self, name: str, setting: Setting | None, segment: dict[str, float]) -> dict[str, Any]:
        if setting is None:
            return dict(BILBY_CURVES.get(name, BILBY_CURVES["H1"]))
        if setting.text in (file for curve in BILBY_CURVES.values() for file in curve.values()):
            return {"asd" if "asd" in setting.text else "psd": setting.text}
        path = self.files.find(setting.text)
        if not path.is_file():
            return {"psd": self.written(path)}
        curve = read_psd(path, None, name)
        if curve.kind == "asd":
            self.changed.append(f"{setting.key} holds an ASD, which bilby_pipe takes for a PSD. Here it is an ASD.")
        low, high = curve.usable_band
        if low > segment["f_low"] or high < segment["f_high"] - 1:
            # bilby gives no weight to frequencies that a curve lacks.
            segment.update(f_low=max(segment["f_low"], low), f_high=min(segment["f_high"], high))
            self.changed.append(f"The band is cut to {segment['f_low']:g}-{segment['f_high']:g} Hz, by {name}'s curve.")
        return {curve.kind: self.written(path)}

    def calibration(self, detectors: dict[str, dict[str, Any]]) -> dict[str, Any]:
        nodes = self.config.number("spline-calibration-nodes", 5)
        if "calibration-model" not in self.config.left or "spline-calibration-envelope-dict" not in self.config.left:
            return {}
        self.config.take("calibration-model")
        envelopes = self.config.entries("spline-calibration-envelope-dict")
        corrects = self.config.take("calibration-correction-type")
        for name in detectors.keys() & envelopes.keys():
            detectors[name]["envelope"] = self.file(envelopes[name])
            if own := corrects and (corrects.entries().get(name) if corrects.text.startswith("{") else corrects):
                detectors[name]["envelope_corrects"] = own.text
        return {"calibration": {"kind": "marginalised", "nodes": nodes}}

    def waveform(self, approximant: str, options: dict[str, Setting], modes: Setting | None) -> dict[str, Any] | str:
        waveform: dict[str, Any] = {"approximant": approximant}
        if modes := options.pop("mode_array", modes):
            numbers = [int(number) for number in re.findall(r"-?\d{1,2}", modes.text)]
            waveform["modes"] = [numbers[start : start + 2] for start in range(0, len(numbers), 2)]
        if approximant == "NR_hdf5" and (file := self.config.take("numerical-relativity-file")):
            waveform["file"] = self.file(file)
        if options:
            waveform["options"] = {name: setting.number() for name, setting in options.items()}
        return waveform if len(waveform) > 1 else approximant

    def prior(self) -> dict[str, Any]:
        prior: dict[str, Any] = {
            name.replace("-", "_"): s.text for name, s in self.config.entries("prior-dict").items()
        }
        text = " ".join(f"\n{name} =" for name in prior)
        if not prior:
            setting = self.config.take("prior-file")
            if setting is None:
                raise InputError(f"{self.config.path}: has neither prior-file nor prior-dict", "Add one of them.")
            path = self.files.find(setting.text, endings=("", ".prior"))
            prior["file"], text = self.written(path), read_text(path, 1) if path.is_file() else ""
        window = self.config.number("deltat", 0.2)
        if window != 0.2 and not re.search(r"(?m)^\s*geocent_time\s*=", text):
            prior["geocent_time"] = f"Uniform(minimum={-window / 2}, maximum={window / 2})"
        return prior

    def sampler(self) -> dict[str, Any]:
        name = self.config.text("sampler", "dynesty")
        sampler: dict[str, Any] = {"name": SAMPLERS.get(name.lower(), "nessai")}
        if name.lower() not in SAMPLERS:
            self.changed.append(f"sampler = {shorten(name)}: nessai is used in its place.")
            return sampler
        given = self.config.take("sampler-kwargs")
        options = given.entries() if given and given.text.startswith("{") else {}
        options |= {key: setting for key in SAMPLER_OPTIONS if (setting := self.config.take(key))}
        if given and not options and given.text.lower() not in ("default", "dynestydefault"):
            self.config.left[given.key] = given
        for key, setting in options.items():
            if key in SAMPLER_OPTIONS and (SAMPLER_OPTIONS[key] != "walks" or sampler["name"] == "dynesty"):
                sampler[SAMPLER_OPTIONS[key]] = setting.number()
            else:
                self.config.left[setting.key] = setting
        return sampler | ({"seed": seed.number()} if (seed := self.config.take("sampling-seed")) else {})

    def injections(self, is_gaussian: bool, is_zero: bool) -> dict[str, Any]:
        count = self.config.number("n-simulation", 0)
        is_wanted = self.config.flag("injection")
        if values := self.config.entries("injection-dict"):
            point = {name: setting.number() for name, setting in values.items()}
            return {"injections": {"points": [point]}} | ({"repeats": count} if count > 1 else {})
        if table := self.config.take("injection-file"):
            # This is how bilby_pipe's PP tests are set up. The claim is checked before the campaign is written.
            claim = {"drawn_from_prior": True} if is_gaussian and not is_zero and count > 1 else {}
            return {"injections": {"table": self.file(table)} | ({"first": count} if count else {}) | claim}
        if is_wanted:
            return {"injections": {"from_prior": count or 1}}
        if is_gaussian or is_zero:
            raise InputError(f"{self.config.path}: simulates noise and injects nothing", "Add injection = True.")
        return {}

    def strain(self, detectors: dict[str, dict[str, Any]], time: float) -> dict[str, str]:
        paths, channels = self.config.entries("data-dict"), self.config.entries("channel-dict")
        for name in detectors.keys() & channels.keys() & paths.keys():
            detectors[name]["channel"] = f"{name}:{channels[name].text.removeprefix(f'{name}:')}"
        return {
            name: self.file(paths[name]) if name in paths else self.written(self.files.strain_at(name, time))
            for name in detectors
        }

    def campaign(self) -> dict[str, Any]:
        config = self.config
        names = re.findall(r"\w+", " ".join(split_items(config.text("detectors", "").upper())))
        if not names:
            raise InputError(f"{config.path}: names no detectors", "Add a line such as detectors = [H1, L1].")
        segment, curves = self.segment(names), config.entries("psd-dict")
        detectors = {name: self.curve(name, curves.get(name), segment) for name in names}
        is_gaussian, is_zero = config.flag("gaussian-noise"), config.flag("zero-noise")
        source = self.injections(is_gaussian, is_zero)
        strain = {} if is_gaussian or is_zero else self.strain(detectors, segment["trigger_time"])
        approximant, modes = config.text("waveform-approximant", "IMRPhenomPv2"), config.take("mode-array")
        options = config.entries("waveform-arguments-dict")
        recover = {"waveform": self.waveform(approximant, dict(options), modes), "prior": self.prior()}
        recover |= self.calibration(detectors) | {"sampler": self.sampler()}
        if strain and not curves:
            method = config.text("psd-method", "median")
            recover["psd"] = {"estimate": "median" if "median" in method else "mean"}
            recover["psd"]["segments"] = config.number("psd-length", 32)  # type: ignore[index]
        control: dict[str, Any] = {"recover": recover}
        if source:
            injected = config.text("injection-waveform-approximant", approximant)
            waveform = self.waveform(injected, options | config.entries("injection-waveform-arguments"), modes)
            noise = {"kind": "real", "strain": strain} if strain else "zero" if is_zero else "gaussian"
            control = {"inject": {"waveform": waveform, "noise": noise}} | control
        return {
            "name": config.text("label", config.path.stem),
            "seed": config.number("generation-seed", 1),
            "detectors": detectors,
            "segment": segment,
            "cosmology": config.text("cosmology", "Planck15"),
            **(source or {"event": strain}),
            "control": control,
        }


@dataclass(frozen=True)
class Imported:
    campaign: dict[str, Any]
    missing: list[str]
    """Files that were not found."""
    changed: list[str]
    dropped: list[str]
    """Settings that could change a posterior, and are not carried over."""
    housekeeping: list[str]


def import_configuration(path: Path, folders: Sequence[Path], written: Callable[[Path], str]) -> Imported:
    conversion = Conversion(read_pipe_config(path), Files(path.parent, folders), written)
    campaign = conversion.campaign()
    left = {
        key: setting
        for key, setting in conversion.config.left.items()
        if not re.fullmatch(SAME_HERE.get(key, "False"), setting.text)
    }
    housekeeping = [key for key in left if HOUSEKEEPING.fullmatch(key)]
    dropped = [f"{key} = {shorten(left[key].text)}" for key in left if key not in housekeeping]
    return Imported(campaign, conversion.files.missing, conversion.changed, dropped, housekeeping)
