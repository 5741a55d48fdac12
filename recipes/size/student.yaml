# The network of the bundled models: pretrained vectors under four narrow convolutions, in a file of under 10 MB.
embedding:
  features: [lower, shape, prefix2, prefix3, suffix1, suffix2, suffix3, suffix4]
  min_count: 3
  width: 48
  bigrams: false
  max_pieces: 30000
  vector_width: 80
  word_dropout: 0.15
  rare_dropout: 5
  feature_dropout: 0.05
  token_dropout: 0.05
  vector_dropout: 0.15
encoder: {width: 160, depth: 4, hidden: 80, dropout: 0.1}
train: {learning_rate: 4e-3}
