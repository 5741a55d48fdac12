data: fr_gsd
model: diff_uni
size: compact
seed: 1
