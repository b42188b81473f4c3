# Planted: the signal has a (4, 4) mode that the templates lack. It hardly overlaps them, so it stays in the
# residual and leaves the parameters alone.
name: missing-mode
seed: 1
detectors:
  H1: {asd: aLIGO_O4_high_asd.txt}
  L1: {asd: aLIGO_O4_high_asd.txt}
segment: {duration: 4, sample_rate: 1024, f_low: 20, f_high: 512, f_ref: 20, trigger_time: 1126259642.413}
injections:
  points:
    - {chirp_mass: 25, mass_ratio: 0.4, chi_1: 0.2, chi_2: 0, theta_jn: 1.1,
       psi: 1.1, phase: 1.3, ra: 1.375, dec: -1.2108, network_snr: 100}
control:
  inject: {waveform: IMRPhenomXAS, noise: zero}
  recover: {waveform: IMRPhenomXAS, prior: aligned.prior}
factors:
  waveform:
    extra_mode: {inject: {waveform: {approximant: IMRPhenomXHM, modes: [[2, 2], [4, 4]]}}}
tolerance: {bias_sigma: 0.5}
