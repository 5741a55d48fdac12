data: fr_gsd
model: feature_hmm
size: compact
seed: 1
