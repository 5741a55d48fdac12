# The paper's ablation of size: its claim is that diffusion gains from size, and the baselines do not.
grid:
  data: [en_ewt, de_gsd, fr_gsd, nl_lassysmall]
  model: [crf, diff_mf]
  size: [s, m, l, xl]
  seed: [1, 2, 3, 4, 5, 6, 7, 8]
