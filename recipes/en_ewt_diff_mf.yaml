data: en_ewt
model: diff_mf
size: compact
seed: 1
