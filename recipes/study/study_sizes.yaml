# The paper's claim about size, at its two smallest sizes and at the study's own.
data: en_ewt
tokenizer: tables  # which is learned at once; the scores are on gold words
int8: false
train: {epochs: 6}
grid:
  model: [crf, diff_mf, diff_uni]
  size: [tiny, xs, s]
  seed: [1, 2, 3]
except: {model: [diff_mf, diff_uni], size: xs}  # which leaves no parameters for a denoiser
