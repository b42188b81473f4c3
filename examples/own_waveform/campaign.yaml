# At what SNR do ignored higher modes pass for a departure from general relativity?
name: false-dipole
seed: 1
parameters:
  beta: {default: 0, unit: rad, label: '$\beta$'}
detectors:
  H1: {asd: aLIGO_O4_high_asd.txt}
  L1: {asd: aLIGO_O4_high_asd.txt}
segment: {duration: 4, sample_rate: 1024, f_low: 20, f_high: 512, f_ref: 20, trigger_time: 1126259642.413}
injections:
  points:
    - {chirp_mass: 25, mass_ratio: 0.4, chi_1: 0.3, chi_2: -0.1, theta_jn: 0.9, psi: 1.1, phase: 1.3, ra: 1.375, dec: -1.21}
  grid: {network_snr: [15, 30, 60, 120]}
control:
  inject: {waveform: IMRPhenomXAS, noise: zero}
  recover:
    waveform: {approximant: IMRPhenomXAS, modify: dipole.py:dipole}
    prior:
      chirp_mass: Uniform(20, 40)
      mass_ratio: Uniform(0.125, 1)
      chi_1: Uniform(-0.8, 0.8)
      chi_2: Uniform(-0.8, 0.8)
      beta: Uniform(-0.002, 0.002)
      luminosity_distance: PowerLaw(2, 50, 4000)
      theta_jn: Sine()
      ra: Uniform(0, 2 * np.pi)
      dec: Cosine()
      psi: Uniform(0, np.pi)
      phase: Uniform(0, 2 * np.pi)
factors:
  signal:
    higher_modes: {inject: {waveform: IMRPhenomXHM}}
