data: wnut17
model: diff_mf
size: compact
seed: 1
