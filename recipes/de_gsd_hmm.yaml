data: de_gsd
model: hmm
size: compact
seed: 1
