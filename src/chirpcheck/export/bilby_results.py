"""Each recovery as a bilby result file, which bilby and PESummary open without chirpcheck."""

import json
import re
import sys
from pathlib import Path

import bilby
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chirpcheck.artifacts.paths import INPUTS
from chirpcheck.artifacts.posterior import Posterior
from chirpcheck.campaign.settings import Prior
from chirpcheck.errors import ChirpcheckError, reported
from chirpcheck.formats.priors.reader import load_prior
from chirpcheck.numerics.weights import effective_size, resample
from chirpcheck.store.database.connection import Connection, Row, open_store, rows
from chirpcheck.store.database.quoting import literal

Settings = dict[str, str]


def export_bilby(folder: Path, target: Path) -> list[Path]:
    """Recoveries that failed or were not selected have no posterior, and so no file."""
    written = []
    with open_store(folder) as store:
        units = rows(
            store,
            "FROM units JOIN recoveries USING (arm, injection, repeat) "
            "WHERE status IN ('ok', 'flagged') ORDER BY arm, injection, repeat",
        )
        for arm, name in file_names([unit["arm"] for unit in units]).items():
            query = f"SELECT key, value FROM settings WHERE arm = {literal(arm)} AND value NOTNULL"
            settings = dict(store.execute(query).fetchall())
            priors = _priors(settings, folder)
            for unit in (unit for unit in units if unit["arm"] == arm):
                label = f"{name}_{unit['injection']}_{unit['repeat']}"
                posterior = Posterior.read(folder / unit["posterior_path"])
                result = _result(label, unit, posterior, priors, settings, _truth(store, unit))
                written.append(target / f"{label}_result.json")
                result.save_to_file(filename=str(written[-1]), extension="json", overwrite=True)
    return written


def file_names(arms: list[str]) -> dict[str, str]:
    """A name for each arm that is safe in any file system, and that no other arm has."""
    names: dict[str, str] = {}
    for arm in dict.fromkeys(arms):
        name = re.sub(r"[^A-Za-z0-9=+_-]", "-", arm).lstrip("-")[:150]
        while name.lower() in map(str.lower, names.values()):
            name += "-"
        names[arm] = name
    return names


def equal_weight_rows(weights: NDArray[np.float64], seed: int) -> NDArray[np.intp]:
    """Systematic resampling, to as many samples as the weights are worth, in random order."""
    rng = np.random.default_rng(seed)
    return rng.permutation(resample(weights, max(round(effective_size(weights)), 1), rng))


def _truth(store: Connection, unit: Row) -> dict[str, float]:
    """With the derived parameters that were judged."""
    which = f"arm = {literal(unit['arm'])} AND injection = {unit['injection']} AND repeat = {unit['repeat']}"
    query = (
        f"SELECT parameter, truth FROM estimates WHERE {which} AND truth NOTNULL AND parameter <> 'log_likelihood' "
        f"UNION ALL SELECT parameter, value FROM truths WHERE {which}"
    )
    return dict(store.execute(query).fetchall())


def _priors(settings: Settings, folder: Path) -> bilby.gw.prior.CBCPriorDict:
    prefix = "recover.prior.changes."
    changes: dict[str, str | float] = {
        key.removeprefix(prefix): value for key, value in settings.items() if key.startswith(prefix)
    }
    prior = Prior(file=settings.get("recover.prior.file"), changes=changes)
    priors = load_prior(prior, folder / INPUTS, float(settings["segment.trigger_time"]), settings["cosmology"])
    # One of bilby's own classes, since the file names the class that is to read it.
    tidal = any(name.startswith("lambda_") for name in priors)
    return (bilby.gw.prior.BNSPriorDict if tidal else bilby.gw.prior.BBHPriorDict)(dict(priors))


def _likelihood(settings: Settings) -> Row:
    """Under the keys of bilby's own likelihood, and PESummary's names for the band and the cosmology."""
    segment = {
        key.removeprefix("segment."): float(value) for key, value in settings.items() if key.startswith("segment.")
    }
    band = {"minimum_frequency": segment["f_low"], "maximum_frequency": segment["f_high"]}
    waveform = {
        "waveform_approximant": settings["recover.waveform.0.approximant"],
        "reference_frequency": segment["f_ref"],
    }
    if modes := settings.get("recover.waveform.0.modes"):
        waveform["mode_array"] = sorted({(ell, sign * m) for ell, m in json.loads(modes) for sign in (1, -1)})
    prefix = "recover.waveform.0.options."
    waveform |= {
        key.removeprefix(prefix): json.loads(value) for key, value in settings.items() if key.startswith(prefix)
    }
    return {
        "interferometers": {key.split(".")[1]: band for key in settings if key.startswith("detectors.")},
        "waveform_arguments": waveform | band,
        "duration": segment["duration"],
        "sampling_frequency": segment["sample_rate"],
        "start_time": segment["trigger_time"] + segment["post_trigger"] - segment["duration"],
        "f_low": segment["f_low"],
        "f_start": segment["f_low"],
        "f_final": segment["f_high"],
        "delta_f": 1 / segment["duration"],
        "cosmology": settings["cosmology"],
        "time_reference": "geocent",
        "reference_frame": "sky",
    } | {f"{name}_marginalization": False for name in ("time", "phase", "distance")}


def _result(
    label: str, unit: Row, posterior: Posterior, priors: bilby.core.prior.PriorDict, settings: Settings, truth: Row
) -> bilby.gw.result.CBCResult:
    weighted = pd.DataFrame(posterior.samples).rename(columns={"weight": "weights"})
    chosen = equal_weight_rows(posterior.samples["weight"], int(unit["posterior_sha256"][:15], 16))
    samples = weighted.drop(columns="weights").iloc[chosen].reset_index(drop=True)
    diagnostics = posterior.diagnostics
    origin = {key: unit[key] for key in ("arm", "injection", "repeat", "data_sha256", "posterior_sha256")}
    return bilby.gw.result.CBCResult(
        label=label,
        outdir=".",
        sampler=settings["recover.sampler.name"],
        search_parameter_keys=[name for name in diagnostics.sampled if name in priors],
        fixed_parameter_keys=priors.fixed_keys,
        constraint_parameter_keys=priors.constraint_keys,
        priors=priors,
        sampler_kwargs={},
        injection_parameters=truth or None,
        posterior=samples,
        nested_samples=weighted,
        log_bayes_factor=np.nan if diagnostics.log_bayes_factor is None else diagnostics.log_bayes_factor,
        log_evidence_err=diagnostics.log_bayes_factor_error or np.nan,
        num_likelihood_evaluations=diagnostics.likelihood_calls,
        use_ratio=True,
        meta_data={
            "likelihood": _likelihood(settings),
            "chirpcheck": origin | {"diagnostics": diagnostics.model_dump_json(), "settings": json.dumps(settings)},
        },
    )


if __name__ == "__main__":
    with reported():
        bilby.core.utils.logger.setLevel("ERROR")
        files = export_bilby(Path(sys.argv[1]), Path(sys.argv[2]))
        if not files:
            raise ChirpcheckError("No recovery of the newest run has a posterior, so there is nothing to export.")
        print(f"Wrote {len(files)} bilby result files to {sys.argv[2]}")
