"""The recovery of one region: explore with a nested sampler, anneal, draw by importance sampling, and reweight."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from chirpcheck.artifacts.observation import Observation
from chirpcheck.infer.fast.binning import Binning
from chirpcheck.infer.fast.exact_check import Checked, ExactCheck
from chirpcheck.infer.fast.exploration import artefacts, explore
from chirpcheck.infer.fast.filters import Filters
from chirpcheck.infer.fast.integrator import AMPLE_POINTS, Integrator
from chirpcheck.infer.fast.marginal import FastLikelihood
from chirpcheck.infer.fast.peaks import Peak, laplace_mixture
from chirpcheck.infer.fast.regions import Region
from chirpcheck.infer.fast.search import COVER, Search
from chirpcheck.infer.fast.starts import coherent_starts, turned_fits
from chirpcheck.infer.fast.summits import Summits
from chirpcheck.infer.fast.windows import arrival_times, coincident
from chirpcheck.infer.problem import Solution, has_heavy_tail
from chirpcheck.infer.sampling.blend import Anchored
from chirpcheck.infer.sampling.importance import Batch, Draws, ImportanceSampler, Style
from chirpcheck.infer.sampling.mixture import Mixture
from chirpcheck.infer.sampling.proposal import Reweighable
from chirpcheck.numerics.arrays import Columns, Real, concatenate, take
from chirpcheck.numerics.weights import flattened, normalised, resample, significant
from chirpcheck.physics.conversions import waveform_parameters

POWER_STEP = 1.8
"""The factor by which the inverse temperature grows."""
EXPLORING_ERROR, BINNING_ERROR = 0.4, 0.1
"""The norm of what binning may get wrong of the whitened signal. The exact efficiency loses its square."""
CHEAP_NODES = 0.3
"""A further factor on that error for a quadrupole, whose nodes cost next to nothing."""
GOOD_EFFICIENCY, POOR_EFFICIENCY = 0.5, 0.2
STARVED_POINTS = 10
ATTEMPTS = 3
SPARE = 1.6
"""Spare fast samples make the thinned weights even, which saves exact calls."""
TIME_MARGIN, MARGIN_SNR, LEAST_MARGIN = 0.02, 12.0, 5e-4
"""Seconds on each side of the samples that stay in the time integral, for a detector that hears this SNR."""
OUTRUN, IN_SIGHT = 25.0, 6.0
"""In tempered log likelihood: a peak so far below the best sample is done with, and one so little above it is found."""
OUTSCORED, INCOHERENT = 30.0, 12.0
"""The search's free amplitudes gain less than this from noise: with several components, and with one."""
MOST_SOUNDED, NEEDLE_STEPS, LEAST_OCCAM = 3, 30, 10.0
"""Peaks from which needles are sought, the steps of each climb, and the least that a needle's narrowness costs it."""
ODD_GAP, EDGE_ON_COSINE, EDGE_ON_WEIGHT = 6.0, 0.3, 0.12
"""A fit is odd if it is so far below the search's score, or this much of it is edge-on. Its sky has thin modes."""
MOST_DRAWS, MOST_CHECKS = 150, 8
"""Fast and exact calls for each effective sample wanted."""
PILOT = 100
"""Effective samples that are reweighted first, so that a poor fast likelihood is noticed cheaply."""
TRIES, MOST_STALLS = 5, 3
"""Batches at one temperature, and the temperatures in a row at which they may all fail before annealing is given up."""


@dataclass(frozen=True)
class Rough:
    """What exploration tells of a region."""

    low: float
    high: float
    """Bounds on its log evidence."""
    best: Columns
    log_likelihood: float
    """Its best sample, and that one's exact log likelihood ratio."""


class RegionRun:
    """`peaks` are the region's, the best first, and `fits` are binaries round them. `explore` comes first."""

    def __init__(self, search: Search, region: Region, peaks: list[Peak], fits: Real) -> None:
        self.problem, self.space, self.rng = search.problem, search.space, search.rng
        self.region, self.peaks, self.settings = region, peaks, search.problem.analysis.recover
        self.harmonics = search.filters.binning.harmonics
        self.snrs = peaks[0].snrs
        self.snr = max(float(np.linalg.norm(self.snrs)), 8.0)
        self._fit_points, self._fits = fits, self.space.binaries(fits)
        self._observation = search.filters.binning.observation
        self._artefacts: list[Columns] = []
        """Binaries that an earlier binning got wrong. Every later one covers them."""
        self.integrator = Integrator(self.space, region, self._exploring_likelihood())
        self.refinements: list[str] = []
        self.flags: list[str] = []
        self._check: ExactCheck | None = None
        self._anchors: list[Peak] = []
        self._summits = Summits(self.problem, self.space, region)
        self._tightness = 1.0
        self._search = search
        self._sounded: list[Peak] = []

    def explore(self, floor: float = -np.inf) -> bool:
        """Nested sampling, then annealing. Stops, with False, once the log evidence cannot reach `floor`."""
        explored, cube = self._explored(), self.space.cube
        for attempts_left in reversed(range(ATTEMPTS)):
            if not len((aliased := artefacts(self.integrator, explored))["ra"]):
                break
            if not attempts_left:
                self.flags.append("exploration kept finding artefacts of the binning")
                break
            self._artefacts.append(aliased)
            self.integrator.likelihood = self._exploring_likelihood()
            explored = self._explored()
        # The sampler held the splines at their prior mean. From here on they vary, at first as their prior says.
        nodes = explored.scores[:, len(cube) :]
        nodes[:] = self.rng.standard_normal(nodes.shape)
        size = max(1000, 200 * len(cube), 100 * nodes.shape[1])
        style = Style(size, sieved=not self.harmonics.quadrupole)
        self.sampler = ImportanceSampler(self._batch, explored, cube, style, self.rng)
        reached = self._anneal(floor)
        self.rough, self._annealed = self._measure(), (self.sampler.recent, self.integrator.sky)
        return reached

    def _exploring_likelihood(self) -> FastLikelihood:
        power, error = (self.peaks[0].exploring_power, EXPLORING_ERROR) if self.settings.refine else (1, BINNING_ERROR)
        return self._likelihood(self._observation, self._fits, self.region.windows, error, power)

    def _explored(self) -> Batch:
        self._nested, explored = explore(self.integrator, self.peaks[0], self._fits)
        return explored

    def _measure(self) -> Rough:
        """The latest batch's evidence, carried to the true likelihood by a few exact calls, which undo any offset."""
        latest = self.sampler.recent[-1]
        fast, weights = latest.samples["log_likelihood"], normalised(latest.log_weights)
        rows = np.r_[fast.argmax(), resample(weights, 4, self.rng)]
        exact = self.problem.exact.log_likelihood_ratios(take(latest.samples, rows))
        offset = np.median(exact - fast[rows] / latest.power)
        tempered = latest.log_evidence + offset - self.space.cube.log_allowed
        remaining = 1 / latest.power - 1
        # By Jensen's inequality the mean likelihood gives a lower bound. The best sample may be short of the maximum.
        low, high = tempered + remaining * (weights @ fast), tempered + remaining * (fast.max() + 5) + 2
        if not self.sampler.drawn:  # The evidence is still the nested sampler's, from few live points.
            low -= 3 * self._nested.log_evidence_error
        if (top := self._summits.highest) and top.log_likelihood > exact[0]:
            return Rough(float(low), max(float(high), top.height + IN_SIGHT), top.sample, top.log_likelihood)
        return Rough(float(low), float(high), take(latest.samples, rows[:1]), float(exact[0]))

    def is_pressed(self, whole: Region) -> bool:
        latest = self.sampler.recent[-1]
        places = np.hstack([ndtr(latest.scores[:, : whole.dimensions]), arrival_times(self.problem, latest.samples)])
        return self.region.is_pressed(places, normalised(latest.log_weights), whole)

    def solve(self, wanted: float) -> Solution:
        """At least so many effective samples. A later call goes on from an earlier one."""
        if not self.settings.refine:
            check = ExactCheck(self.problem, self.harmonics)
            check.draws.add(self.sampler.recent[-1])
            return self._solution(check.run(1.3 * wanted), self._nested.log_evidence, self._nested.log_evidence_error)
        while True:
            if self._check is None:
                self._focus(self._tightness)
                self._keep_other_skies()
                self._check, self._limit = ExactCheck(self.problem, self.harmonics), self.sampler.drawn + self._budget
            check, may_rebuild = self._check, len(self.refinements) < ATTEMPTS - 1 and not self.flags
            checked = self._converge(check, wanted, GOOD_EFFICIENCY if may_rebuild else POOR_EFFICIENCY / 2)
            if may_rebuild and checked.exact_efficiency < GOOD_EFFICIENCY:
                self.refinements.append(f"rebuilt the binning at an exact efficiency of {checked.exact_efficiency:.2f}")
                self._tightness /= 4
                if checked.exact_efficiency < POOR_EFFICIENCY:  # Both proposals may have followed an artefact.
                    self._artefacts.append(take(self.sampler.recent[-1].samples, self._cover_rows(COVER)))
                    self.sampler.recent, self.integrator.sky = self._annealed
            elif may_rebuild and checked.effective_points < STARVED_POINTS and checked.ess >= wanted:
                self.refinements.append(f"drew again at {int(checked.effective_points)} effective points in the sum")
            else:
                return self._solution(checked, check.draws.log_evidence, _evidence_error(check.draws, checked))
            self._check = None

    @property
    def _budget(self) -> int:
        return 1 if self.flags else int(MOST_DRAWS * max(self.problem.ess, 1000))

    def _likelihood(
        self, observation: Observation, cover: Columns, windows: Real, error: float, power: float
    ) -> FastLikelihood:
        cover = concatenate([{name: part[name] for name in self._fits} for part in (cover, *self._artefacts)])
        source, scale = waveform_parameters(cover, self.problem.analysis.cosmology), np.sqrt(power)
        observation = replace(observation, psd=observation.psd / power)
        binning = Binning(self.harmonics, observation, source, error / (scale * self.snr))
        windows = coincident(windows, self.problem.network)
        filters = Filters(self.problem, binning, binning.spectrum(source), windows, scale * self.snrs)
        return FastLikelihood(filters, scale * self.snr, power)

    def _choose_anchors(self, power: float) -> list[Peak]:
        """The peaks that the proposal, the binning and the windows must keep in sight.

        A narrow peak can hold no weight while the likelihood is tempered, and all of it in the end.
        """
        latest = self.sampler.recent[-1]
        best = latest.samples["log_likelihood"].max() / latest.power
        anchors = [peak for peak in self.peaks if power * (best - peak.score) < OUTRUN]
        found = len(anchors) == 1 and anchors[0].is_loud and power * (anchors[0].score - best) < IN_SIGHT
        return [] if found else anchors

    def _batch(self, proposal: Reweighable, size: int, power: float) -> Batch:
        anchors = [laplace_mixture(self._anchors, power)] if self._anchors else []
        anchors += [self._summits.mixture()] if self._summits.found else []
        return self.integrator.batch(Anchored(proposal, Mixture.joined(anchors)) if anchors else proposal, size, power)

    def _anneal(self, floor: float) -> bool:
        """Cool to within a step of the true likelihood, waiting at each step until the proposal has caught up."""
        stalls, enough = 0, 15 * len(self.space.cube)
        lagged, passed, exploring = self._nested.cut_short, [self.sampler.recent[-1]], self.integrator.likelihood
        while (power := POWER_STEP * self.integrator.likelihood.power) < 1 and stalls < MOST_STALLS:
            if self._is_out_of_reach(floor):
                return False
            self._focus(power=power)
            caught_up = any(_has_caught_up(self.sampler.draw(power), enough) for _ in range(TRIES))
            stalls = 0 if caught_up or self.sampler.recent[-1].ess > enough / 5 else stalls + 1
            lagged, passed = lagged or not caught_up, [*passed, self.sampler.recent[-1]]
        outscored = self.space.holds_inclination and self.peaks[0].score > self._measure().log_likelihood + OUTSCORED
        if lagged or outscored:
            fits = turned_fits(Integrator(self.space, self.region, exploring), self._fit_points) if outscored else None
            self._find_summits(passed, fits)
        if power < 1 and not self._summits.agree:
            self.flags.append(f"annealing stalled at an SNR of {self.snr * np.sqrt(power):.0f}, of {self.snr:.0f}")
        elif self._nested.cut_short and not self._summits.agree:
            self.flags.append("the likelihood is too rugged to explore")
        elif self.harmonics.precessing and self._summits.may_hide_a_needle():
            self.flags.append("the model fits badly, and has more maxima than could be searched")
        self._seek_needles(floor)
        return not self._is_out_of_reach(floor)

    def _is_out_of_reach(self, floor: float) -> bool:
        if floor == -np.inf or self._measure().high >= floor:
            return False
        self._seek_needles(floor)
        return self._measure().high < floor

    def _seek_needles(self, floor: float) -> None:
        """From each peak that is far above the best coherent fit, and could lift the region above `floor`."""
        allowance = OUTSCORED if self.space.holds_inclination else INCOHERENT
        for peak in [peak for peak in self.peaks[:MOST_SOUNDED] if peak not in self._sounded]:
            if peak.score - allowance > max(self._measure().log_likelihood, floor + LEAST_OCCAM):
                self._sounded.append(peak)
                for batch, count in coherent_starts(self._search, self.region, peak):
                    self._summits.polish(batch, count, NEEDLE_STEPS)

    def _find_summits(self, passed: list[Batch], fits: Batch | None) -> None:
        """Annealing can lose a mode, so start from every temperature that it passed."""
        self._summits.climb_from(passed, fits)
        if self._summits.found and self.space.holds_inclination:
            self._focus(power=self.integrator.likelihood.power)
            images = self.space.mirrored(self._summits.units)
            self._keep_sky_of(images)
            self._summits.polish(self.integrator.redraw(self.space.scores(images), np.zeros(len(images))))

    def _keep_sky_of(self, unit: Real, start: Reweighable | None = None) -> None:
        self.integrator.keep_sky_of(self.space.binaries(np.resize(unit, (COVER, unit.shape[1]))), start)

    def _keep_other_skies(self) -> None:
        """Those of the summits, and whatever a survey finds where the fit is odd or its sky is hard to cover."""
        integrator, latest = self.integrator, self.sampler.recent[-1]
        integrator.kept_skies, weights = [], normalised(latest.log_weights)
        if self._summits.found:
            self._keep_sky_of(self._summits.units, integrator.near(self._summits.nearby))
        inclinations = waveform_parameters(latest.samples, self.problem.analysis.cosmology)["theta_jn"]
        gap = max(peak.score for peak in self.peaks) - self.rough.log_likelihood
        edge_on = weights @ (np.abs(np.cos(inclinations)) < EDGE_ON_COSINE)
        if gap > ODD_GAP or edge_on > EDGE_ON_WEIGHT or integrator.points >= AMPLE_POINTS:
            integrator.survey_sky(self.space(latest.scores[self._cover_rows(COVER - 1)])[0])

    def _cover_rows(self, count: int) -> NDArray[np.intp]:
        """Of the latest batch: its best sample, and so many that span it."""
        latest = self.sampler.recent[-1]
        spanning = resample(flattened(latest.log_weights, 50)[0], count, self.rng)
        return np.asarray(np.r_[latest.samples["log_likelihood"].argmax(), spanning])

    def _focus(self, tightness: float = 1.0, power: float = 1.0) -> None:
        """Build the likelihood again round the posterior, where fewer nodes and times give more accuracy."""
        self._anchors = anchors = self._choose_anchors(power)
        latest, exact = self.sampler.recent[-1], self.problem.exact
        samples, weights = latest.samples, flattened(latest.log_weights, 50)[0]
        cover, observation = take(samples, self._cover_rows(2 * COVER)), exact.observation
        if not exact.noise.is_gaussian:
            observation = exact.noise.gaussian_stand_in(
                np.nanmean(list(exact.each_template(cover)), axis=0), 0.95 * tightness**0.2
            )
        if summits := [summit.sample for summit in self._summits.found]:
            cover = concatenate([{name: cover[name] for name in summits[0]}, *summits])
        if anchors:
            tops = self.space.binaries(np.array([peak.unit for peak in anchors]))
            cover = concatenate([{name: cover[name] for name in tops}, tops])
        times = np.vstack(
            [arrival_times(self.problem, samples)[significant(weights)], *(peak.times for peak in anchors)]
            + [arrival_times(self.problem, summit) for summit in summits]
        )
        margins = TIME_MARGIN * MARGIN_SNR**2 / np.maximum(power * self.snrs**2, 1) + LEAST_MARGIN
        windows = np.column_stack([times.min(axis=0) - margins, times.max(axis=0) + margins])
        windows = np.clip(windows, *self.region.windows.T[:, :, None])
        error = BINNING_ERROR * tightness * (CHEAP_NODES if self.harmonics.quadrupole else 1)
        error = error if power == 1 else EXPLORING_ERROR
        self.integrator.likelihood = self._likelihood(observation, cover, windows, error, power)
        self.sampler.forget_likelihood()

    def _converge(self, check: ExactCheck, wanted: float, least_efficiency: float) -> Checked:
        draws = check.draws
        self.sampler.fill(draws, PILOT, self._limit)
        checked = check.run(min(wanted, PILOT))
        size = 1.05 * wanted / checked.exact_efficiency
        for _ in range(12):
            if checked.exact_efficiency < least_efficiency or draws.ess < PILOT:
                break
            size = min(size, MOST_CHECKS * wanted)
            self.sampler.fill(draws, SPARE * size, self._limit)
            checked = check.run(size)
            heavy = has_heavy_tail(checked.pareto_k, checked.weights)
            if (checked.ess >= wanted and not heavy) or size == MOST_CHECKS * wanted or draws.ess < size:
                break
            size *= max(1.02 * wanted / checked.ess, 2 if heavy else 1)
        return checked

    def _solution(self, checked: Checked, log_fast_evidence: float, error: float) -> Solution:
        flags = self.flags + self._summits.flags(checked.samples["log_likelihood"].max(), checked.ess)
        if checked.exact_efficiency < POOR_EFFICIENCY:
            flags.append(f"the exact check's efficiency is {checked.exact_efficiency:.2f}")
        if checked.effective_points < STARVED_POINTS:
            flags.append(f"the extrinsic sum has {int(checked.effective_points)} effective points")
        return Solution(
            checked.samples,
            checked.weights,
            checked.ess,
            log_fast_evidence + checked.log_mean_correction - self.space.cube.log_allowed,
            error,
            self.integrator.calls,
            checked.exact_efficiency,
            checked.pareto_k,
            checked.effective_points,
            list(self.refinements),
            flags,
            importance_sampled=self.settings.refine,
        )


def _evidence_error(draws: Draws, checked: Checked) -> float:
    """That of the mean weight of all the draws, and of the mean correction of those that were checked."""
    return float(np.sqrt(draws.log_evidence_error**2 + max(1 / checked.exact_efficiency - 1, 0) / checked.ess))


def _has_caught_up(batch: Batch, enough: float) -> bool:
    """Both proposals must have: that of the binaries, and that of the sky."""
    points = normalised(batch.log_weights) @ batch.samples["effective_points"]
    return bool(batch.ess > enough and points > STARVED_POINTS)
