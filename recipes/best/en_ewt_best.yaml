# The most accurate recipe for this dataset: a fine-tuned encoder. Needs difftag[pretrained].
data: en_ewt
model: crf
encoder:
  pretrained: FacebookAI/roberta-base
columns: [upos, xpos, feats]
