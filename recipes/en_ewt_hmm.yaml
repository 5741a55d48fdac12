data: en_ewt
model: hmm
size: compact
seed: 1
