data: fr_gsd
model: bregman
size: compact
seed: 1
