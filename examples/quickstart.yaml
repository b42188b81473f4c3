# One binary in two LIGO detectors. Does a 10% calibration error move the answer? Do missing higher modes?
name: quickstart
seed: 1
detectors:
  H1: {asd: aLIGO_O4_high_asd.txt}   # a curve that bilby ships
  L1: {asd: aLIGO_O4_high_asd.txt}
segment: {duration: 4, sample_rate: 1024, f_low: 20, f_high: 512, f_ref: 20, trigger_time: 1126259642.413}
injections:
  points:
    - {chirp_mass: 30, mass_ratio: 0.3, chi_1: 0.3, chi_2: 0, theta_jn: 1.0,
       psi: 1.1, phase: 1.3, ra: 1.375, dec: -1.2108, network_snr: 25}
repeats: 8   # noise draws; every arm gets the same eight
control:
  inject: {waveform: IMRPhenomXAS, noise: gaussian}
  recover:
    waveform: IMRPhenomXAS
    sampler: {ess: 300}
    prior:   # or the path of a bilby prior file
      chirp_mass: Uniform(25, 35)
      mass_ratio: Uniform(0.125, 1)
      chi_1: Uniform(-0.8, 0.8)
      chi_2: Uniform(-0.8, 0.8)
      luminosity_distance: PowerLaw(2, 100, 4000)
      theta_jn: Sine()
      ra: Uniform(0, 2 * np.pi, boundary='periodic')
      dec: Cosine()
      psi: Uniform(0, np.pi, boundary='periodic')
      phase: Uniform(0, 2 * np.pi, boundary='periodic')
factors:
  calibration:
    gain: {inject: {calibration: {amplitude: 1.1}}}
  waveform:
    higher_modes: {inject: {waveform: IMRPhenomXHM}}
tolerance: {bias_sigma: 0.25, coverage: 0.1}
