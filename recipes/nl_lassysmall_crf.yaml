data: nl_lassysmall
model: crf
size: compact
seed: 1
