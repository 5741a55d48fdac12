data: nl_lassysmall
model: diff_mf
size: compact
seed: 1
