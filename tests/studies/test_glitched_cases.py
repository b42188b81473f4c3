"""Cases of benchmarks/torture.py in which two glitches hide a mode from the first search."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
SLICED_LOG_EVIDENCE = {117: 271.48, 131: 94.56, 138: 144.55}
"""Of seed 2, from five slices in time by four in chirp mass."""


@pytest.mark.parametrize(("number", "expected"), SLICED_LOG_EVIDENCE.items())
def test_the_evidence_is_right_or_flagged(monkeypatch, number, expected):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    import torture

    found = torture.random_case("aligned", 2, number)[0].recover(number).diagnostics
    assert found.status == "flagged" or found.log_bayes_factor == pytest.approx(expected, abs=torture.EVIDENCE_ERROR)
