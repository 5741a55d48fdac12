data: en_ewt
model: memm
size: compact
seed: 1
