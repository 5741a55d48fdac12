# As `pos`, with the fewest errors: a fine-tuned multilingual encoder. Needs difftag[pretrained].
#   difftag train pos_best --train train.conllu --dev dev.conllu
task: tag
model: crf
size: compact
# The encoder is read at a word's first piece. Affixes tell of the rest, and of languages that it hardly knows.
embedding:
  features: [lower, shape, prefix1, prefix2, prefix3, suffix1, suffix2, suffix3, suffix4, suffix5]
  token_dropout: 0.2
encoder:
  pretrained: FacebookAI/xlm-roberta-base
  drop_idle: true
  kind: lstm
  depth: 1
  hidden: 128
  dropout: 0.2
train: {learning_rate: 2e-3, pretrained_learning_rate: 1.2e-4}
