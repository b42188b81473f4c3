# Planted: calibration errors that the recovery ignores. A known sky position and inclination, as from a
# counterpart, make the distance precise enough to feel them.
name: calibration-ignored
seed: 1
detectors:
  H1: {asd: aLIGO_O4_high_asd.txt, envelope: wide_envelope.txt}
  L1: {asd: aLIGO_O4_high_asd.txt, envelope: wide_envelope.txt}
segment: {duration: 4, sample_rate: 1024, f_low: 20, f_high: 512, f_ref: 20, trigger_time: 1126259642.413}
injections: {from_prior: 30}
control:
  inject: {waveform: IMRPhenomXAS}
  recover:
    waveform: IMRPhenomXAS
    prior: {file: aligned.prior, ra: 1.375, dec: -1.2108, theta_jn: 0.4}
    sampler: {ess: 250}
factors:
  calibration:
    drawn: {inject: {calibration: drawn}}
