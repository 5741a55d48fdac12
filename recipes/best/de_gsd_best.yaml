# The most accurate recipe for this dataset: a fine-tuned encoder. Needs difftag[pretrained].
data: de_gsd
model: crf
encoder:
  pretrained: FacebookAI/xlm-roberta-base
