# The paper's size xs: about 20 million parameters.
embedding:
  {features: [form], characters: lstm, character_width: 256, bigrams: false, feature_dropout: 0, token_dropout: 0}
encoder: {kind: transformer, width: 512, depth: 6, hidden: 1856, heads: 8, dropout: 0.2}
head: {hidden: 256, pairs: position}
inference: {iterations: 10}
train: {learning_rate: 5e-4, warmup: 0.1}
if_diffusion:
  denoiser: {depth: 0}  # the encoder takes all 20 million
