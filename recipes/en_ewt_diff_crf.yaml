data: en_ewt
model: diff_crf
size: compact
seed: 1
