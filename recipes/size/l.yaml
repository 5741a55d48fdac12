# The paper's size l: about 80 million parameters.
embedding:
  {features: [form], characters: lstm, character_width: 256, bigrams: false, feature_dropout: 0, token_dropout: 0}
encoder: {kind: transformer, width: 704, depth: 13, hidden: 2816, heads: 11, dropout: 0.2}
head: {hidden: 256, pairs: position}
inference: {iterations: 10}
train: {learning_rate: 3e-4, warmup: 0.1}
if_diffusion:
  encoder: {width: 512, depth: 6, hidden: 1920, heads: 8}
  denoiser: {width: 640, depth: 8, hidden: 2816, heads: 10, dropout: 0.1}
  inference: {iterations: 15}
