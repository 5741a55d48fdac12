data: de_gsd
model: memm
size: compact
seed: 1
