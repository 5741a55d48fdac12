data: nl_lassysmall
model: feature_crf
size: compact
seed: 1
