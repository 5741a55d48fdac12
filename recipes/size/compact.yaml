# Trains on a laptop, and tags fastest. Its settings are the defaults.
# With pretrained vectors, a word's own features are fewer and more often hidden, so that the vectors get used.
if_vectors:
  embedding:
    features: [lower, form, shape, prefix1, prefix2, suffix1, suffix2, suffix3]
    vector_width: 128
    vector_dropout: 0.3
    word_dropout: 0.3
    rare_dropout: 10
  encoder: {hidden: 128}
# Over a pretrained encoder, little else is needed.
if_pretrained:
  embedding: {features: [shape], bigrams: false}
  encoder: {width: 256, depth: 0, dropout: 0.05}
  train: {learning_rate: 1e-3, warmup: 0.1, weight_decay: 0.01, smoothing: 0.02}
# With a teacher there is far more text: less dropout, and only the features that earn their size.
if_distilled:
  embedding:
    features: [lower, shape, prefix2, prefix3, suffix1, suffix2, suffix3, suffix4]
    min_count: 2
    bigrams: false
    word_dropout: 0.03
    feature_dropout: 0.05
    token_dropout: 0.02
    vector_dropout: 0.05
    rare_dropout: 2
  encoder: {hidden: 64, dropout: 0.03}
  train: {learning_rate: 4e-3}
# A trained model has little to learn, and much to forget.
if_init:
  embedding: {token_dropout: 0}
  train: {table_learning_rate: 5e-3}
