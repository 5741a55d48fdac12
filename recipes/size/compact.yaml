# Trains on a laptop, and tags fastest. Its settings are the defaults.
# Over a pretrained encoder, little else is needed.
if_pretrained:
  embedding: {features: [shape], bigrams: false}
  encoder: {width: 256, depth: 0, dropout: 0.05}
  train: {learning_rate: 1e-3, warmup: 0.1, weight_decay: 0.01, smoothing: 0.02}
