data: fr_gsd
model: hmm
size: compact
seed: 1
