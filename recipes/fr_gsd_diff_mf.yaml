data: fr_gsd
model: diff_mf
size: compact
seed: 1
