data: zh_gsdsimp
model: crf
size: compact
seed: 1
