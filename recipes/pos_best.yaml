# As `pos`, with the fewest errors: a fine-tuned multilingual encoder. Needs difftag[pretrained].
#   difftag train pos_best --train train.conllu --dev dev.conllu
task: tag
model: crf
size: compact
# Affixes and spelling tell of the languages that the encoder hardly knows.
embedding:
  features: [lower, shape, prefix1, prefix2, prefix3, suffix1, suffix2, suffix3, suffix4, suffix5]
  characters: lstm
  character_width: 192
  token_dropout: 0.2
encoder:
  pretrained: FacebookAI/xlm-roberta-base
  pooling: ends  # since endings hold most of the morphology
  drop_idle: true
  kind: lstm
  depth: 1
  hidden: 128
  dropout: 0.2
train: {learning_rate: 2e-3, pretrained_learning_rate: 1.2e-4}
