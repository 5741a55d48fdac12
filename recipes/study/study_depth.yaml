# The ablation of the denoiser's depth, at the study's size.
data: en_ewt
model: diff_mf
size: tiny
train: {epochs: 6}
grid:
  denoiser.depth: [1, 2, 4]
  seed: [1, 2, 3]
