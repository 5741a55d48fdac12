data: zh_gsdsimp
model: diff_mf
size: compact
seed: 1
