data: nl_lassysmall
model: diff_crf
size: compact
seed: 1
