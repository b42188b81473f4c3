"""One precessing signal with higher modes, against importance sampling of bilby's likelihood.

    python benchmarks/independent.py --draws 6000

The reference shares only the data and the prior with the recovery. Binaries come from one Gaussian, which is fitted in
rounds that start from the prior. Each one's sky point and time are chosen, from a block of prior draws, by a rough
likelihood, and its weight is then bilby's.
"""

import argparse

import bilby
import numpy as np
import pandas as pd
from agreement import PRECESSING as NAMES
from agreement import divergences
from events import ANGLES, PRECESSING, TRIGGER, Event, analysis_of, priors_of, signal_and_snr
from scipy.special import logsumexp
from scipy.stats import multivariate_normal, norm

from chirpcheck.numerics.weights import flattened

PRIOR = ANGLES | PRECESSING | {"chirp_mass": "Uniform(45, 65)", "mass_ratio": "Uniform(0.2, 0.6)"}
PRIOR |= {"luminosity_distance": "PowerLaw(2, 300, 6000)", "geocent_time": "Uniform(-0.007, 0.007)"}
PRIOR |= {"ra": "Uniform(1, 1.75)", "dec": "Cosine(-1.35, -1.05)"}
"""The signal is quiet and heavy, and time and sky are narrow, or so plain a sampler would seldom hit it."""
TRUTH = {"chirp_mass": 55, "mass_ratio": 0.35, "theta_jn": 1.1, "psi": 1.1, "phase": 1.3, "ra": 1.375, "dec": -1.2108}
TRUTH |= {"a_1": 0.7, "a_2": 0.3, "tilt_1": 1.4, "tilt_2": 1.5, "phi_12": 1.7, "phi_jl": 0.3, "geocent_time": TRIGGER}
SNR, SKIES, TIMES, RATE = 8, 200, 70, 8192
PILOTS = (600, 600)


def bilby_likelihood(event: Event) -> bilby.gw.GravitationalWaveTransient:
    segment, data = event.analysis.segment, event.observation
    sites = bilby.gw.detector.InterferometerList(data.detectors)
    for site, strain, psd in zip(sites, data.strain, data.psd, strict=True):
        whole = np.zeros(round(segment.duration * segment.sample_rate) // 2 + 1, complex)
        whole[np.rint(data.frequencies * segment.duration).astype(int)] = strain
        site.minimum_frequency, site.maximum_frequency = data.frequencies[[0, -1]]
        site.set_strain_data_from_frequency_domain_strain(
            whole, segment.sample_rate, segment.duration, segment.start_time
        )
        site.power_spectral_density = bilby.gw.detector.PowerSpectralDensity(
            frequency_array=data.frequencies, psd_array=psd
        )
    settings = {"waveform_approximant": "IMRPhenomXPHM", "reference_frequency": 20, "minimum_frequency": 20}
    generator = bilby.gw.WaveformGenerator(
        segment.duration,
        segment.sample_rate,
        frequency_domain_source_model=bilby.gw.source.lal_binary_black_hole,
        waveform_arguments=settings,
    )
    return bilby.gw.GravitationalWaveTransient(sites, generator)


def reference(event: Event, draws: int, rng: np.random.Generator) -> pd.DataFrame:
    """Samples, with the log of prior times likelihood over proposal."""
    likelihood, priors = bilby_likelihood(event), priors_of(event.analysis)
    sites, segment = likelihood.interferometers, event.analysis.segment
    sky = pd.DataFrame({name: priors[name].rescale(rng.random(10_000)) for name in ("ra", "dec", "psi")})
    patterns = np.array(
        [[[site.antenna_response(ra, dec, TRIGGER, psi, mode) for mode in ("plus", "cross")] for site in sites]
         for ra, dec, psi in sky.to_numpy()]
    )  # fmt: skip
    delays = np.array([[site.time_delay_from_geocenter(*at[:2], TRIGGER) for site in sites] for at in sky.to_numpy()])
    weights = np.array(
        [4 / segment.duration * site.frequency_mask / site.power_spectral_density_array for site in sites]
    )
    filters = weights * np.array([site.frequency_domain_strain for site in sites]).conj()
    own = [name for name in priors if name not in (*sky, "geocent_time", "luminosity_distance")]
    fitted = standard = multivariate_normal(np.zeros(len(own)))

    def weighed(scores: np.ndarray) -> tuple[dict, float]:
        """A sample of this binary with its log likelihood over the proposal's density, and the rough marginal."""
        binary = {name: float(priors[name].rescale(at)) for name, at in zip(own, norm.cdf(scores), strict=True)}
        made = likelihood.waveform_generator.frequency_domain_strain(binary | {"luminosity_distance": 1.0})
        strain, block = np.array([made["plus"], made["cross"]]), rng.integers(len(sky), size=SKIES)
        series = np.fft.fft(filters[:, None] * strain, round(RATE * segment.duration)).real
        times = priors["geocent_time"].rescale((np.arange(TIMES) + rng.random()) / TIMES)
        at = np.rint((times - segment.start_time + delays[block, :, None]) * RATE).astype(int)
        match = sum(patterns[block, k, p, None] * series[k, p][at[:, k]] for k, p in np.ndindex(len(sites), 2))
        gram = np.einsum("kf,pf,qf->kpq", weights, strain, strain.conj()).real
        size = np.sqrt(np.einsum("ikp,kpq,ikq->i", patterns[block], gram, patterns[block]))[:, None]
        rho = np.maximum(match / size, 1)
        rough = (rho**2 / 2 + 3 * np.log(size) - 4 * np.log(rho)).ravel()
        chances = np.exp(rough - logsumexp(rough))
        cell = rng.choice(len(chances), p=chances)
        (point, time), amplitudes = divmod(cell, TIMES), norm(rho.flat[cell], 1.3)
        distance = size[point, 0] / (amplitude := amplitudes.rvs(random_state=rng))
        row = binary | sky.iloc[block[point]].to_dict() | {"geocent_time": times[time], "luminosity_distance": distance}
        log_weight = -np.inf
        if density := priors["luminosity_distance"].prob(distance):
            proposal = amplitudes.pdf(amplitude) * amplitude / distance * chances[cell] * len(chances)
            log_weight = likelihood.log_likelihood_ratio(row) + np.log(density / proposal)
        return row | {"log_weight": log_weight}, logsumexp(rough)

    for count in (*PILOTS, draws):
        scores = np.vstack([standard.rvs(count // 10, rng), fitted.rvs(count - count // 10, rng)])
        log_ratios = -np.logaddexp(np.log(0.1), np.log(0.9) + fitted.logpdf(scores) - standard.logpdf(scores))
        rows, marginals = zip(*map(weighed, scores), strict=True)
        shares = flattened(log_ratios + marginals, 80)[0]
        fitted = multivariate_normal(shares @ scores, 1.2 * np.cov(scores.T, aweights=shares))
    samples = pd.DataFrame(rows)
    return samples.assign(log_weight=samples.log_weight + log_ratios)[np.isfinite(samples.log_weight)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--draws", type=int, default=6000)
    draws, rng = parser.parse_args().draws, np.random.default_rng(1)
    analysis = analysis_of(("H1", "L1"), PRIOR, waveform="IMRPhenomXPHM", sampler={"ess": 1000})
    signal, snr = signal_and_snr(analysis, TRUTH | {"luminosity_distance": 1.0})
    event = Event.in_noise(analysis, TRUTH | {"luminosity_distance": snr / SNR}, signal * SNR / snr, rng)
    theirs, posterior = reference(event, draws, rng), event.recover(1)
    ours, found = pd.DataFrame(posterior.samples), posterior.diagnostics
    theirs["weight"] = np.exp(theirs.log_weight - logsumexp(theirs.log_weight))
    ess = 1 / (theirs.weight**2).sum()
    print(f"chirpcheck: {found.status}, ln B {found.log_bayes_factor:.3f} ± {found.log_bayes_factor_error:.3f}")
    print(
        f"bilby: {ess:.0f} effective samples, ln B {logsumexp(theirs.log_weight) - np.log(draws):.3f} ± {ess**-0.5:.3f}"
    )
    divergences(ours, theirs, NAMES)
    gaps = {}
    for name in NAMES:
        deciles = np.quantile(ours[name], np.arange(1, 10) / 10, weights=ours.weight, method="inverted_cdf")
        gaps[name] = np.abs(
            theirs.weight.to_numpy() @ (theirs[name].to_numpy()[:, None] < deciles) - np.arange(1, 10) / 10
        ).max()
    worst, bound = max(gaps, key=gaps.get), np.sqrt(np.log(2 * len(gaps) / 0.05) / 2 * (1 / ess + 1 / found.ess))
    print(f"largest gap between the cumulative distributions: {gaps[worst]:.3f}, in {worst}; chance allows {bound:.3f}")


if __name__ == "__main__":
    main()
