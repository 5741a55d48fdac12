data: en_ewt
model: feature_crf
size: compact
seed: 1
