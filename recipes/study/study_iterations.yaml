# The ablation of the number of mean-field iterations, at the study's size.
data: en_ewt
model: diff_mf
size: tiny
train: {epochs: 6}
grid:
  inference.iterations: [1, 5, 15]
  seed: [1, 2, 3]
