data: en_ewt
model: crf
size: compact
seed: 1
