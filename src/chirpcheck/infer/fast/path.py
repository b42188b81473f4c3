"""The fast path: the fast likelihood proposes, and the exact likelihood decides.

A search finds every peak. Those that could hold weight are parted into regions of the prior, each of which is recovered
alone and counts by its evidence. A second search, of what the best fit leaves, guards against a peak that was missed.
"""

from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from chirpcheck.infer.fast.integrator import InaudibleError
from chirpcheck.infer.fast.peaks import Peak, unresolved
from chirpcheck.infer.fast.region_run import IN_SIGHT, PILOT, RegionRun
from chirpcheck.infer.fast.regions import Cutter, Region
from chirpcheck.infer.fast.screening import NEGLIGIBLE, Screening
from chirpcheck.infer.fast.search import Search
from chirpcheck.infer.fast.spaces import SampledSpace
from chirpcheck.infer.fast.windows import prior_windows
from chirpcheck.infer.problem import Problem, Solution, mixed
from chirpcheck.numerics.weights import normalised
from chirpcheck.physics.waveforms.harmonics import Harmonics

PASSES = 3
"""Times that the regions may be drawn and explored, as the guard brings new peaks."""
LOST = 2.0
"""A fall in log evidence from one pass to another that the roughness of exploration does not explain."""


class FastPath:
    def __init__(self, problem: Problem, harmonics: Harmonics) -> None:
        self.problem, self.settings = problem, problem.analysis.recover
        space = SampledSpace(problem, harmonics)
        self.search = Search(problem, space, harmonics, problem.exact.noise.gaussian_stand_in())
        self.screening = Screening(self.search)
        self.cutter = Cutter(Region.whole(len(space.cube), prior_windows(problem)), not harmonics.quadrupole)
        self.runs: dict[Region, RegionRun] = {}
        """Those that could hold weight."""
        self.refinements: list[str] = []
        self.flags: list[str] = []
        self._started: list[RegionRun] = []
        self._most_evidence = -np.inf
        """The highest lower bound on the log evidence that any pass has given."""

    def solve(self) -> Solution:
        self._find_every_mode()
        runs = list(self.runs.values())
        if len(runs) > 1:
            self.refinements.append(f"recovered {len(runs)} separate modes")
        solution = mixed(self._share_out(runs))
        if (lost := self._most_evidence - solution.log_evidence) > LOST:
            self.flags.append(f"a mode was found and lost again: the log evidence was once higher by {lost:.1f}")
        return replace(
            solution,
            likelihood_calls=self.search.calls + sum(run.integrator.calls for run in self._started),
            refinements=self.refinements + solution.refinements,
            flags=self.flags + solution.flags,
        )

    @property
    def _log_evidence(self) -> float:
        return float(logsumexp([-np.inf, *(run.rough.low for run in self.runs.values())]))

    @property
    def _log_evidence_as_searched(self) -> float:
        """Less whatever the search missed of the best peak's height, as it may have of the others'."""
        best = max(self.runs.values(), key=lambda run: run.rough.low)
        return self._log_evidence - max(best.rough.log_likelihood - max(peak.score for peak in best.peaks), 0)

    def _find_every_mode(self) -> None:
        peaks = self.search.peaks()
        kept = self.screening.contenders(peaks)
        for passes_left in reversed(range(PASSES)):
            self._explore(self.cutter.partition(kept))
            while self._cuts_a_mode():
                self.cutter = replace(self.cutter, separation=2 * self.cutter.separation)
                self._explore(self.cutter.partition(kept))
            best = max(self.runs.values(), key=lambda run: run.rough.low).rough.best
            peaks += self.search.hidden_peaks(self.problem.exact.measure(np.copy, best)[0], peaks)
            missed = self.screening.contenders(
                [peak for peak in peaks if peak not in kept], self._log_evidence_as_searched
            )
            unplaced = [peak for peak in missed if not self._joins_a_run(peak)]
            if not unplaced:
                break
            if not passes_left:
                self.flags.append(unresolved(unplaced))
                break
            self.refinements.append(f"explored again for a peak of SNR {np.linalg.norm(unplaced[0].snrs):.1f}")
            further = self.search.further_peaks(peaks)
            peaks += further
            missed += self.screening.contenders(further, self._log_evidence_as_searched)
            kept = sorted(kept + missed, key=lambda peak: -peak.height)
        crowded = [
            peak for run in self._started if run.region in self._regions for peak in self.cutter.rivals(run.peaks)
        ]
        if doubtful := self.screening.contenders(crowded, self._log_evidence_as_searched + NEGLIGIBLE / 2):
            self.flags.append(unresolved(doubtful))

    def _explore(self, regions: dict[Region, list[Peak]]) -> None:
        """The best region comes first, so that the others can be left as soon as they are out of its reach."""
        self._regions, earlier, self.runs = regions, self.runs, {}
        for region, peaks in regions.items():
            if region in earlier and set(peaks) <= set(earlier[region].peaks):
                self.runs[region] = earlier[region]
            elif not self.runs or self.screening.contenders(peaks, self._log_evidence_as_searched):
                self._started.append(run := RegionRun(self.search, region, peaks, self.search.fits(region, peaks)))
                try:
                    if run.explore(self._log_evidence - NEGLIGIBLE):
                        self.runs[region] = run
                except InaudibleError:
                    continue
        if not self.runs:
            raise InaudibleError("the prior allows no signal that the detectors could hear")
        floor = self._log_evidence - NEGLIGIBLE
        self.runs = {region: run for region, run in self.runs.items() if run.rough.high > floor}
        self._most_evidence = max(self._most_evidence, self._log_evidence)

    def _cuts_a_mode(self) -> bool:
        """The rest of it would lie in a region that looks for another peak."""
        floor = self._log_evidence - NEGLIGIBLE / 2
        return any(run.rough.low > floor and run.is_pressed(self.cutter.whole) for run in self.runs.values())

    def _joins_a_run(self, peak: Peak) -> bool:
        """Some peaks need no exploring, only a share of the draws: a quiet one among quiet ones, and yet another of
        the many fits that free amplitudes allow to one signal, unless it is clearly the best."""
        explored = {run.region: run for run in self._started if run.region in self._regions}
        for run in (explored if self.cutter.free_amplitudes else self.runs).values():
            first, inside = run.peaks[0], run.region.holds(np.r_[peak.unit, peak.times][None])[0]
            gain = first.exploring_power * (peak.score - max(known.score for known in run.peaks))
            familiar = gain < IN_SIGHT if self.cutter.free_amplitudes else first.exploring_power == 1
            if inside and familiar and not self.cutter.rivals([first, peak]):
                run.peaks = [*run.peaks, peak]
                return True
        return False

    def _share_out(self, runs: list[RegionRun]) -> list[Solution]:
        """Samples in proportion to each region's evidence give the whole the most effective samples."""
        wanted = self.problem.ess
        if len(runs) == 1 or not self.settings.refine:
            return [run.solve(wanted) for run in runs]
        solutions = [run.solve(min(wanted, PILOT) / 2) for run in runs]
        for _ in range(3):
            shares = normalised(np.array([solution.log_evidence for solution in solutions]))
            for index, (run, share) in enumerate(zip(runs, shares, strict=True)):
                if solutions[index].ess < share * wanted:
                    solutions[index] = run.solve(min(1.1 * share, 1.02) * wanted)
            if mixed(solutions).ess >= wanted:
                break
        return solutions
