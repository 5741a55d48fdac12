# Our guess at the paper's setting: without word dropout, rare-word dropout or a distance bias. It is no baseline.
data: en_ewt
embedding: {word_dropout: 0, rare_dropout: 0}
encoder: {positions: sinusoid}
train: {epochs: 6}
grid:
  model: [crf, diff_mf]
  size: [tiny, s]
  seed: [1, 2, 3]
