# The entities of the bundled model `en`, in under 4 MB. Write the text with benchmarks/untagged.py.
data: uner_en_ewt
size: student
vectors: FacebookAI/roberta-base
tokenizer: tables  # the smaller kind, since `en` has its own
distill:
  teacher: teacher_entities
  text: [untagged/en_masc.txt, untagged/en_reviews.txt]
# Most names in new text are rare words, so the network must lean on the vectors.
embedding:
  features: [lower, shape, prefix2, suffix3]
  min_count: 6
  width: 24
  max_pieces: 36000
  vector_width: 44
  word_dropout: 0.3
  rare_dropout: 20
encoder: {kind: lstm, width: 96, depth: 1, hidden: 64, dropout: 0.15}
train: {epochs: 10}
