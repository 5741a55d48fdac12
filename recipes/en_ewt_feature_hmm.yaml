data: en_ewt
model: feature_hmm
size: compact
seed: 1
