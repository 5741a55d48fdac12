data: nl_lassysmall
model: diff_bregman
size: compact
seed: 1
