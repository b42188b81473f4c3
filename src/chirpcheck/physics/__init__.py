"""The physics that injection and recovery share: parameters, cosmology, priors, detectors and waveforms."""
