# As `ner`, with the fewest errors: a fine-tuned multilingual encoder. Needs difftag[pretrained].
#   difftag train ner_best --train train.iob2 --dev dev.iob2
task: ner
model: crf
size: compact
encoder:
  pretrained: FacebookAI/xlm-roberta-base
  drop_idle: true
train: {pretrained_learning_rate: 6e-5}
