# The paper's headline comparison, over the compact encoder.
grid:
  data: [en_ewt, fr_gsd]
  model: [crf, diff_mf]
  seed: [1, 2, 3]
