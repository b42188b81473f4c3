"""The fast likelihood against brute-force integration, since the exact check cannot see a wrong sum."""

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import qmc

from chirpcheck.numerics.weights import normalised
from chirpcheck.physics.conversions import waveform_parameters
from chirpcheck.physics.parameters import QUASI_CIRCULAR

STEP, REPLICATES = 1 / 4096, 8


def brute_force(made, orientations, directions):
    """The log mean likelihood over draws from the prior, with time and distance on grids, and its standard error."""
    priors, observation, segment = made.priors, made.observation, made.analysis.segment
    rng, weights = np.random.default_rng(1), 4 / (segment.duration * observation.psd)
    window = np.arange(priors["geocent_time"].minimum, priors["geocent_time"].maximum, 2 * STEP)
    time_prior = normalised(priors["geocent_time"].ln_prob(window))
    distances = priors["luminosity_distance"].rescale((np.arange(60) + 0.5) / 60)
    polarisations, sites = made.exact.model.template, made.exact.interferometers
    sites, time, logs = list(sites), segment.trigger_time, []
    lattices = [qmc.Sobol(2, rng=rng).random(orientations // REPLICATES) for _ in range(REPLICATES)]
    for unit in np.concatenate(lattices):
        drawn = {name: priors[name].rescale(at) for name, at in zip(("phase", "theta_jn"), unit, strict=True)}
        source = waveform_parameters(
            {name: np.array([value]) for name, value in (made.truth | drawn).items()}, "Planck15"
        )
        strain = polarisations({name: source[name][0] for name in QUASI_CIRCULAR} | {"luminosity_distance": 1.0})
        sky = np.array([priors[name].rescale(rng.random(directions)) for name in ("ra", "dec", "psi")]).T
        match, power = 0, 0
        for site, data, weight in zip(sites, observation.strain, weights, strict=True):
            whole = np.zeros((2, round(4 * segment.duration / STEP)), complex)
            whole[:, np.rint(observation.frequencies * segment.duration).astype(int)] = weight * data.conj() * strain
            series = np.fft.fft(whole).real
            patterns = np.array(
                [[site.antenna_response(*at[:2], time, at[2], mode) for mode in ("plus", "cross")] for at in sky]
            )
            delays = np.array([site.time_delay_from_geocenter(*at[:2], time) for at in sky])
            samples = np.rint(4 * (window - segment.start_time + delays[:, None]) / STEP).astype(int)
            match += patterns[:, :1] * series[0, samples] + patterns[:, 1:] * series[1, samples]
            power += np.einsum("ip,pq,iq->i", patterns, ((weight * strain) @ strain.conj().T).real, patterns)
        rows, columns = np.nonzero(match > 2.5 * np.sqrt(power)[:, None])
        each = match[rows, columns, None] / distances - power[rows, None] / 2 / distances**2
        logs.append(
            logsumexp(each, b=time_prior[columns, None] / len(distances) / directions) if len(rows) else -np.inf
        )
    values = np.exp(np.array(logs) - max(logs)).reshape(REPLICATES, -1).mean(axis=1)
    return logsumexp(logs) - np.log(orientations), values.std(ddof=1) / values.mean() / np.sqrt(REPLICATES)


@pytest.mark.parametrize(
    ("waveform", "detectors", "prior"),
    [
        ("IMRPhenomXAS", ("H1", "L1"), {}),
        ("IMRPhenomXAS", ("H1", "K1", "L1", "V1"), {"dec": "Uniform(-1.4, -0.9)", "ra": "Uniform(1, 2)"}),
        ("IMRPhenomXHM", ("H1",), {"geocent_time": "TruncatedGaussian(0.004, 0.006, -0.02, 0.02)"}),
        ("IMRPhenomXPHM", ("H1", "L1"), {}),
    ],
)
def test_the_marginal_likelihood_matches_brute_force(event, waveform, detectors, prior):
    prior = {"geocent_time": "Uniform(-0.02, 0.02)", "luminosity_distance": "PowerLaw(2, 1000, 4000)"} | prior
    known = () if waveform == "IMRPhenomXAS" else ("theta_jn",)
    made = event(waveform, 7, {"mass_ratio": 0.25}, prior, known, detectors)
    run = made.region_run()
    names = (*run.space.cube.names, *run.space.cube.fixed)
    integrator, binary = run.integrator, {name: np.full(2000, made.truth[name]) for name in names}
    integrator.learn_sky({name: values[:16] for name, values in binary.items()}, 50)
    evaluation = integrator.likelihood(binary, integrator.new_pool(2000), integrator.points)
    samples, fast, own = integrator.likelihood.draw(evaluation)
    expected, error = brute_force(made, 256, 1500 if "XP" in waveform else 400)
    assert error < 0.08
    assert logsumexp(evaluation.sums.log_marginal + own) - np.log(2000) == pytest.approx(expected, abs=0.02 + 3 * error)
    some = {name: values[:50] for name, values in samples.items()}
    assert fast[:50] == pytest.approx(made.exact.log_likelihood_ratios(some), abs=0.1)
