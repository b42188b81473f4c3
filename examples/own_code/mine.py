"""A whole analysis in a few lines: importance sampling of bilby's likelihood, from the prior."""

import json
from pathlib import Path

import bilby
import numpy as np
import pandas as pd

job = json.loads(Path("job.json").read_text())
segment = job["segment"]
bilby.core.utils.random.seed(job["seed"])

detectors = bilby.gw.detector.InterferometerList(list(job["detectors"]))
for detector in detectors:
    files = job["detectors"][detector.name]
    _, real, imaginary = np.loadtxt(files["strain"]).T
    detector.set_strain_data_from_frequency_domain_strain(
        real + 1j * imaginary, segment["sample_rate"], segment["duration"], segment["start_time"]
    )
    detector.power_spectral_density = bilby.gw.detector.PowerSpectralDensity(psd_file=f"./{files['psd']}")
    detector.minimum_frequency, detector.maximum_frequency = files["f_low"], files["f_high"]

generator = bilby.gw.WaveformGenerator(
    segment["duration"],
    segment["sample_rate"],
    frequency_domain_source_model=bilby.gw.source.lal_binary_black_hole,
    waveform_arguments={
        "waveform_approximant": job["waveform"]["approximant"],
        "reference_frequency": segment["f_ref"],
    },
)
likelihood = bilby.gw.GravitationalWaveTransient(detectors, generator)

samples = pd.DataFrame(bilby.gw.prior.BBHPriorDict(job["prior"]).sample(8000))
samples["log_likelihood"] = [likelihood.log_likelihood_ratio(row) for row in samples.to_dict("records")]
samples["weight"] = np.exp(samples.log_likelihood - samples.log_likelihood.max())
samples.to_csv("posterior.csv", index=False)
