# Nothing is planted: the same factors vary, by amounts that do not matter. It should get no diagnosis.
name: clean
seed: 1
detectors:
  H1: {asd: aLIGO_O4_high_asd.txt}
  L1: {asd: aLIGO_O4_high_asd.txt}
segment: {duration: 4, sample_rate: 1024, f_low: 20, f_high: 512, f_ref: 20, trigger_time: 1126259642.413}
injections: {from_prior: 20}
control:
  inject: {waveform: IMRPhenomXAS}
  recover: {waveform: IMRPhenomXAS, prior: aligned.prior, sampler: {ess: 250}}
factors:
  sampler:
    reseeded: {recover: {sampler: {seed: 1}}}
  noise:
    long_estimate: {recover: {psd: {estimate: mean, segments: 256}}}
  calibration:
    slight_gain: {inject: {calibration: {amplitude: 1.005}}}
