data: de_gsd
model: crf
size: compact
seed: 1
