data: nl_lassysmall
model: mf
size: compact
seed: 1
