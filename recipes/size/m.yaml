# The paper's size m: about 60 million parameters.
embedding:
  {features: [form], characters: lstm, character_width: 256, bigrams: false, feature_dropout: 0, token_dropout: 0}
encoder: {kind: transformer, width: 640, depth: 12, hidden: 2560, heads: 10, dropout: 0.2}
head: {hidden: 256, pairs: position}
inference: {iterations: 10}
train: {learning_rate: 3e-4, warmup: 0.1}
if_diffusion:
  encoder: {width: 512, depth: 6, hidden: 1920, heads: 8}
  denoiser: {width: 512, depth: 8, hidden: 2048, heads: 8, dropout: 0.1}
  inference: {iterations: 15}
