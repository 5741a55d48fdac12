# A hidden Markov model, by counting. `order: 2` makes it a trigram model.
# Each feature is a wider class of words than the one before, and stands in where that one is unknown.
embedding:
  features: [form, kind+suffix4, kind+suffix3, kind+suffix2, kind+suffix1, kind]
  bigrams: false
  word_dropout: 0
  rare_dropout: 0
  feature_dropout: 0
  token_dropout: 0
encoder: {kind: linear}
head: {kind: hmm, max_tags: 256}
train: {method: counts}
int8: false
