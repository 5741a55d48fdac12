# A fast tagger that learns from `pos_best`, which is trained first. Needs difftag[pretrained], and some untagged text.
#   difftag train pos_distilled --train train.conllu --dev dev.conllu --set 'distill.text=[text.txt]'
task: tag
model: crf
size: compact
vectors: FacebookAI/xlm-roberta-base
distill:
  teacher: pos_best
  gold_share: 0.25
embedding:
  features: [lower, shape, prefix2, prefix3, suffix1, suffix2, suffix3, suffix4]
  min_count: 3
  width: 48
  bigrams: false
  characters: none
  max_pieces: 30000
  vector_width: 80
  word_dropout: 0.15
  rare_dropout: 5
  feature_dropout: 0.05
  token_dropout: 0.05
  vector_dropout: 0.15
encoder: {kind: lstm, width: 192, depth: 1, hidden: 128, dropout: 0.15}
train: {learning_rate: 4e-3}
