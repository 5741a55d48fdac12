data: nl_lassysmall
model: memm
size: compact
seed: 1
