# The linear prediction beside the measured shift. The last three injections are meant to break it: two lie near
# prior edges, and one is too quiet for a Gaussian posterior.
name: linear-prediction
seed: 1
detectors:
  H1: {asd: aLIGO_O4_high_asd.txt}
  L1: {asd: aLIGO_O4_high_asd.txt}
segment: {duration: 4, sample_rate: 1024, f_low: 20, f_high: 512, f_ref: 20, trigger_time: 1126259642.413}
injections:
  points:
    - {chirp_mass: 25, mass_ratio: 0.25, chi_1: -0.4, chi_2: 0, theta_jn: 0.6, network_snr: 100,
       psi: 1.1, phase: 1.3, ra: 1.375, dec: -1.2108}
    - {chirp_mass: 25, mass_ratio: 0.25, chi_1: 0.6, chi_2: 0, theta_jn: 0.6, network_snr: 100,
       psi: 1.1, phase: 1.3, ra: 1.375, dec: -1.2108}
    - {chirp_mass: 25, mass_ratio: 0.4, chi_1: -0.4, chi_2: 0, theta_jn: 0.6, network_snr: 100,
       psi: 1.1, phase: 1.3, ra: 1.375, dec: -1.2108}
    - {chirp_mass: 25, mass_ratio: 0.4, chi_1: 0.6, chi_2: 0, theta_jn: 0.6, network_snr: 100,
       psi: 1.1, phase: 1.3, ra: 1.375, dec: -1.2108}
    - {chirp_mass: 25, mass_ratio: 0.95, chi_1: -0.7, chi_2: 0, theta_jn: 0.6, network_snr: 100,
       psi: 1.1, phase: 1.3, ra: 1.375, dec: -1.2108}
    - {chirp_mass: 25, mass_ratio: 0.15, chi_1: 0.75, chi_2: 0, theta_jn: 1.3, network_snr: 100,
       psi: 1.1, phase: 1.3, ra: 1.375, dec: -1.2108}
    - {chirp_mass: 25, mass_ratio: 0.25, chi_1: 0.6, chi_2: 0, theta_jn: 1.3, network_snr: 15,
       psi: 1.1, phase: 1.3, ra: 1.375, dec: -1.2108}
control:
  inject: {waveform: IMRPhenomXAS, noise: zero}
  recover: {waveform: IMRPhenomXAS, prior: aligned.prior, sampler: {ess: 3000}}
factors:
  waveform:
    older_family: {inject: {waveform: IMRPhenomD}}
    effective_one_body: {inject: {waveform: SEOBNRv4}}
    higher_modes: {inject: {waveform: IMRPhenomXHM}}
