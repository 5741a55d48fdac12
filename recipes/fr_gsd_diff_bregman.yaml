data: fr_gsd
model: diff_bregman
size: compact
seed: 1
