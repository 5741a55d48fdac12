# An HMM whose transitions and emissions are log-linear, trained on the joint likelihood.
embedding:
  features: [form, lower, shape, kind, prefix1, prefix2, suffix1, suffix2, suffix3]
  bigrams: false
  word_dropout: 0
  rare_dropout: 0
  feature_dropout: 0
  token_dropout: 0
encoder: {kind: linear}
head: {kind: hmm, max_tags: 256}
train: {method: lbfgs, epochs: 4, l1: 0.01, l2: 0.05}
