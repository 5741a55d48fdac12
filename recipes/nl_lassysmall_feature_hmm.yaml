data: nl_lassysmall
model: feature_hmm
size: compact
seed: 1
