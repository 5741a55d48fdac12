# The most accurate recipe for this dataset: a fine-tuned encoder. Needs difftag[pretrained].
data: nl_lassysmall
model: crf
encoder:
  pretrained: FacebookAI/xlm-roberta-base
