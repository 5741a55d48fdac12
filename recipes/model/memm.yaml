# A maximum-entropy Markov model: feature_crf's features, normalised at each word.
embedding:
  features: [
    lower, form, shape, prefix1, prefix2, prefix3, suffix1, suffix2, suffix3, suffix4,
    lower@-2, lower@-1, lower@+1, lower@+2, shape@-1, shape@+1, suffix3@-1, suffix3@+1,
  ]
  word_dropout: 0
  rare_dropout: 0.5
  feature_dropout: 0.05
  token_dropout: 0
  bigram_dropout: 0.2
encoder: {kind: linear}
head: {kind: memm, max_tags: 256}
train: {learning_rate: 0.03, table_learning_rate: 0.015, weight_decay: 0}
