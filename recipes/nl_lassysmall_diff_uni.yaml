data: nl_lassysmall
model: diff_uni
size: compact
seed: 1
