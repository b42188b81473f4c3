# Planted: few live points and chains of two steps, in a recovery that may not repair itself.
name: unconverged-sampler
seed: 1
detectors:
  H1: {asd: aLIGO_O4_high_asd.txt}
  L1: {asd: aLIGO_O4_high_asd.txt}
segment: {duration: 4, sample_rate: 1024, f_low: 20, f_high: 512, f_ref: 20, trigger_time: 1126259642.413}
injections:
  points:
    - {chirp_mass: 25, mass_ratio: 0.4, chi_1: 0.4, chi_2: 0, theta_jn: 0.6,
       psi: 1.1, phase: 1.3, ra: 1.375, dec: -1.2108, network_snr: 150}
repeats: 6
control:
  inject: {waveform: IMRPhenomXAS}
  recover:
    waveform: IMRPhenomXAS
    prior: aligned.prior
    sampler: {name: dynesty, ess: 250, nlive: 50, walks: 2}
    refine: false
factors:
  sampler:
    reseeded: {recover: {sampler: {seed: 1}}}
