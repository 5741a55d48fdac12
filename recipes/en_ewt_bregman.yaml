data: en_ewt
model: bregman
size: compact
seed: 1
