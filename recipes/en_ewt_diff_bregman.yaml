data: en_ewt
model: diff_bregman
size: compact
seed: 1
