data: en_ewt
model: diff_uni
size: compact
seed: 1
