data: fr_gsd
model: feature_crf
size: compact
seed: 1
