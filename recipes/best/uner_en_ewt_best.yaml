# The most accurate recipe for this dataset: a fine-tuned encoder. Needs difftag[pretrained].
data: uner_en_ewt
model: crf
encoder:
  pretrained: FacebookAI/roberta-base
train:
  epochs: 1
