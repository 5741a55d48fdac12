data: fr_gsd
model: crf
size: compact
seed: 1
