import numpy as np
import pytest

from chirpcheck.physics.waveforms.lal_model import LalModel
from chirpcheck.physics.waveforms.model import OutsideDomainError


@pytest.mark.parametrize(("lightest", "status"), [(28.0, "flagged"), (21.0, "ok")])
def test_a_posterior_that_the_model_cuts_off_is_flagged(event, monkeypatch, lightest, status):
    made, generate, sparse = event(truth={"chirp_mass": 28.2}), LalModel._generate, LalModel.sparse

    def is_outside(binary):
        """The probe for harmonics, at a mass ratio of 0.3, is let through."""
        mass_1, mass_2 = binary["mass_1"], binary["mass_2"]
        return ((mass_1 * mass_2) ** 0.6 / (mass_1 + mass_2) ** 0.2 < lightest) & ~np.isclose(mass_2, 0.3 * mass_1)

    def whole(model, binary):
        if is_outside(binary):
            raise OutsideDomainError("too light")
        return generate(model, binary)

    def at_frequencies(model, binaries, frequencies, out):
        sparse(model, binaries, frequencies, out)
        if len(out) > 1:
            out[is_outside(binaries)] = np.nan

    monkeypatch.setattr(LalModel, "_generate", whole)
    monkeypatch.setattr(LalModel, "sparse", at_frequencies)
    diagnostics = made.recover().diagnostics
    assert diagnostics.status == status
    assert any("gives no waveform" in flag for flag in diagnostics.flags) == (status == "flagged")
