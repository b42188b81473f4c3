# Planted: the signal comes from another family than the templates. Zero noise isolates the shift.
name: waveform-mismatch
seed: 1
detectors:
  H1: {asd: aLIGO_O4_high_asd.txt}
  L1: {asd: aLIGO_O4_high_asd.txt}
segment: {duration: 4, sample_rate: 1024, f_low: 20, f_high: 512, f_ref: 20, trigger_time: 1126259642.413}
injections:
  points:
    - {chirp_mass: 25, mass_ratio: 0.4, chi_1: -0.4, chi_2: 0, theta_jn: 0.6,
       psi: 1.1, phase: 1.3, ra: 1.375, dec: -1.2108, network_snr: 100}
control:
  inject: {waveform: IMRPhenomXAS, noise: zero}
  recover: {waveform: IMRPhenomXAS, prior: aligned.prior}
factors:
  waveform:
    older_family: {inject: {waveform: IMRPhenomD}}
