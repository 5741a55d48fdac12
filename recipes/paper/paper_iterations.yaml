# The paper's ablation of the number of mean-field iterations.
size: m
grid:
  data: [en_ewt, de_gsd, fr_gsd, nl_lassysmall]
  model: [mf, diff_mf]
  inference.iterations: [1, 3, 5, 10, 15, 20]
  seed: [1, 2, 3, 4, 5, 6, 7, 8]
