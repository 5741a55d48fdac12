# Entities and word segmentation, with and without diffusion.
grid:
  data: [uner_en_ewt, zh_gsdsimp]
  model: [crf, diff_mf]
  seed: [1, 2, 3]
