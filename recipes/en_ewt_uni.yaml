data: en_ewt
model: uni
size: compact
seed: 1
