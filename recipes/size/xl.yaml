# The paper's size xl: about 650 million parameters.
embedding:
  {features: [form], characters: lstm, character_width: 256, bigrams: false, feature_dropout: 0, token_dropout: 0}
encoder: {kind: transformer, width: 1536, depth: 23, hidden: 6144, heads: 24, dropout: 0.2}
head: {hidden: 256, pairs: position}
inference: {iterations: 10}
train: {learning_rate: 1e-4, warmup: 0.1, accumulation: 2, checkpointing: true}
if_diffusion:
  encoder: {width: 512, depth: 6, hidden: 1920, heads: 8}
  denoiser: {width: 2432, depth: 8, hidden: 9728, heads: 38, dropout: 0.1}
  inference: {iterations: 15}
