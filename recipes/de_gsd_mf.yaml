data: de_gsd
model: mf
size: compact
seed: 1
