# The paper's claim about size, at its two smallest sizes and at the study's own.
data: en_ewt
train: {epochs: 6}
grid:
  model: [crf, diff_mf]
  size: [tiny, xs, s]
  seed: [1, 2, 3]
except: {model: diff_mf, size: xs}  # which leaves no parameters for a denoiser
