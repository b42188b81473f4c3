name: tiny
seed: 7
detectors:
  H1: {asd: curve.txt}
  L1: {asd: aLIGO_O4_high_asd.txt}
segment: {duration: 4, sample_rate: 1024, f_low: 20, f_high: 512, f_ref: 20, trigger_time: 1126259642.413}
injections:
  points:
    - {chirp_mass: 30, mass_ratio: 0.8, chi_1: 0, chi_2: 0, theta_jn: 1.0,
       psi: 1.1, phase: 1.3, ra: 1.375, dec: -1.2108, network_snr: 15}
repeats: 2
control:
  inject: {waveform: IMRPhenomXAS}
  recover: {waveform: IMRPhenomXAS, prior: tiny.prior, sampler: {ess: 100}}
factors:
  calibration:
    gain: {inject: {calibration: {amplitude: 1.1}}}
