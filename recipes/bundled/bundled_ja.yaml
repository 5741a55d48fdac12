# The bundled model `ja`.
data: ja
model: uni
size: student
vectors: FacebookAI/xlm-roberta-base
# With no teacher there is little text, so there is more dropout.
embedding:
  features: [lower, shape, prefix1, prefix2, suffix1, suffix2]
  min_count: 1
  max_pieces: 22000
  vector_width: 96
  word_dropout: 0.2
  feature_dropout: 0.1
  token_dropout: 0.1
encoder: {dropout: 0.2}
train: {epochs: 16}
