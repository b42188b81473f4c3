# Does mine.py find the posterior that chirpcheck finds on the same data?
name: my-code
seed: 1
detectors:
  H1: {asd: aLIGO_O4_high_asd.txt}
  L1: {asd: aLIGO_O4_high_asd.txt}
segment: {duration: 2, sample_rate: 512, f_low: 20, f_high: 256, f_ref: 20, trigger_time: 1126259642.413, post_trigger: 0.5}
injections: {from_prior: 10}
control:
  inject: {waveform: IMRPhenomXAS}
  recover:
    waveform: IMRPhenomXAS
    prior:
      chirp_mass: Uniform(33, 37)
      luminosity_distance: PowerLaw(2, 1500, 3000)
      mass_ratio: 0.8
      chi_1: 0
      chi_2: 0
      theta_jn: 0.4
      ra: 1.375
      dec: -1.21
      psi: 1.1
      phase: 1.3
      geocent_time: 0
factors:
  code:
    mine: {recover: {engine: {command: [python, mine.py], files: [mine.py]}}}
