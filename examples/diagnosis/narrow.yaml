# Planted: a PSD from three segments is taken for the true one, which triples the variance of the errors.
name: short-psd-estimate
seed: 1
detectors:
  H1: {asd: aLIGO_O4_high_asd.txt}
  L1: {asd: aLIGO_O4_high_asd.txt}
segment: {duration: 4, sample_rate: 1024, f_low: 20, f_high: 512, f_ref: 20, trigger_time: 1126259642.413}
injections: {from_prior: 40}
control:
  inject: {waveform: IMRPhenomXAS}
  recover: {waveform: IMRPhenomXAS, prior: aligned.prior, psd: {estimate: mean, segments: 3}, sampler: {ess: 250}}
