data: de_gsd
model: diff_uni
size: compact
seed: 1
