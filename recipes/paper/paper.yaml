# The paper's main table. Diffusion has no size xs, since its encoder alone takes that size's parameters.
grid:
  data: [en_ewt, de_gsd, fr_gsd, nl_lassysmall]
  model: [uni, crf, mf, bregman, diff_uni, diff_crf, diff_mf, diff_bregman]
  size: [xs, s, m, l, xl]
  seed: [1, 2, 3, 4, 5, 6, 7, 8]
except:
  model: [diff_uni, diff_crf, diff_mf, diff_bregman]
  size: xs
