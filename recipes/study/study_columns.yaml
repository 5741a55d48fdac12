# UPOS, XPOS and FEATS together, where a denoiser can make them agree.
data: en_ewt
columns: [upos, xpos, feats]
train: {epochs: 6}
grid:
  model: [crf, diff_mf, diff_mask]
  seed: [1, 2, 3]
