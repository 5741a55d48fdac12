data: nl_lassysmall
model: bregman
size: compact
seed: 1
