data: fr_gsd
model: uni
size: compact
seed: 1
