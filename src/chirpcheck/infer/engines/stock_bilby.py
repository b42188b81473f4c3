"""Stock bilby as an engine. It runs in the job folder, and knows only what any engine is told."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import bilby
import numpy as np

PN_ORDERS = {
    "PNAmplitudeOrder": "pn_amplitude_order",
    "PNPhaseOrder": "pn_phase_order",
    "PNSpinOrder": "pn_spin_order",
    "PNTidalOrder": "pn_tidal_order",
}
"""bilby would overwrite these, were they given under LALSimulation's names."""
SOURCE_MODELS = {
    "RelativeBinningGravitationalWaveTransient": "lal_{}_relative_binning",
    "MBGravitationalWaveTransient": "{}_frequency_sequence",
}


def interferometers(job: dict[str, Any]) -> Any:
    segment, made = job["segment"], []
    for name, detector in job["detectors"].items():
        psd = bilby.gw.detector.PowerSpectralDensity(psd_file=str(Path(detector["psd"]).absolute()))
        site = bilby.gw.detector.Interferometer(name, psd, detector["f_low"], detector["f_high"], **detector["site"])
        _, real, imaginary = np.loadtxt(detector["strain"]).T
        site.set_strain_data_from_frequency_domain_strain(
            real + 1j * imaginary, segment["sample_rate"], segment["duration"], segment["start_time"]
        )
        made.append(site)
    return bilby.gw.detector.InterferometerList(made)


def waveform_generator(job: dict[str, Any], likelihood: str, has_tides: bool) -> Any:
    segment, waveform = job["segment"], job["waveform"]
    arguments = {"waveform_approximant": waveform["approximant"], "reference_frequency": segment["f_ref"]}
    arguments |= {PN_ORDERS.get(name, name): value for name, value in waveform["options"].items()}
    if likelihood != "MBGravitationalWaveTransient":
        arguments["minimum_frequency"] = waveform["f_start"]
    if modes := waveform["modes"]:
        arguments["mode_array"] = [[degree, sign * order] for degree, order in modes for sign in (1, -1)]
    kind = "binary_neutron_star" if has_tides else "binary_black_hole"
    return bilby.gw.WaveformGenerator(
        segment["duration"],
        segment["sample_rate"],
        frequency_domain_source_model=getattr(bilby.gw.source, SOURCE_MODELS.get(likelihood, "lal_{}").format(kind)),
        parameter_conversion=getattr(bilby.gw.conversion, f"convert_to_lal_{kind}_parameters"),
        waveform_arguments=arguments,
    )


def main(engine: dict[str, Any]) -> None:
    job = json.loads(Path("job.json").read_text(encoding="utf-8"))
    bilby.core.utils.random.seed(job["seed"])
    bilby.gw.cosmology.set_cosmology(job["cosmology"])
    has_tides = any(name.startswith("lambda_") for name in bilby.core.prior.PriorDict(job["prior"]))
    priors = (bilby.gw.prior.BNSPriorDict if has_tides else bilby.gw.prior.BBHPriorDict)(job["prior"])
    name = engine["likelihood"].pop("name", "GravitationalWaveTransient")
    likelihood = getattr(bilby.gw.likelihood, name)(
        interferometers(job), waveform_generator(job, name, has_tides), priors=priors, **engine["likelihood"]
    )
    defaults = {"sampling_seed": job["seed"], "npool": int(os.environ.get("CHIRPCHECK_CPUS", "1")), "plot": False}
    result = bilby.run_sampler(
        likelihood, priors, sampler=engine["sampler"], outdir="bilby", save=False, **defaults | engine["settings"]
    )
    if likelihood.marginalized_parameters:
        result.posterior = bilby.gw.conversion.generate_posterior_samples_from_marginalized_likelihood(
            result.posterior, likelihood
        )
    result.save_to_file(filename=str(Path("posterior.json").absolute()), extension="json")


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
