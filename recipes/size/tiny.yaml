# The paper's kind of network, scaled down until a study of many runs fits on a laptop.
embedding: {features: [form], characters: lstm, bigrams: false, feature_dropout: 0, token_dropout: 0}
encoder: {kind: transformer, width: 64, depth: 4, hidden: 128, heads: 4, dropout: 0.1}
head: {hidden: 32, pairs: position}
inference: {iterations: 5}
if_diffusion:
  encoder: {depth: 2}
  denoiser: {width: 40, depth: 2, hidden: 56, heads: 2, dropout: 0.1}
