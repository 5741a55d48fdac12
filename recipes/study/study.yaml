# The paper's main table, at a size that two CPU cores finish within an hour.
size: tiny
train: {epochs: 6}
grid:
  data: [en_ewt, fr_gsd]
  model: [uni, crf, mf, bregman, diff_uni, diff_crf, diff_mf]
  seed: [1, 2, 3]
