data: de_gsd
model: diff_crf
size: compact
seed: 1
