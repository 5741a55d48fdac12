data: en_ewt
model: mf
size: compact
seed: 1
