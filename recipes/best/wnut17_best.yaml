# The most accurate recipe for this dataset: a fine-tuned encoder. Needs difftag[pretrained].
data: wnut17
model: crf
encoder:
  pretrained: FacebookAI/roberta-base
train:
  epochs: 3
