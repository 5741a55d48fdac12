data: nl_lassysmall
model: uni
size: compact
seed: 1
