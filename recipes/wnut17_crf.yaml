data: wnut17
model: crf
size: compact
seed: 1
