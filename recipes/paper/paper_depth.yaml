# The paper's ablation of the denoiser's depth.
model: diff_mf
size: m
grid:
  data: [en_ewt, de_gsd, fr_gsd, nl_lassysmall]
  denoiser.depth: [1, 2, 4, 8, 16]
  seed: [1, 2, 3, 4, 5, 6, 7, 8]
