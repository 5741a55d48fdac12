# The paper's ablation with XLM-RoBERTa large as the encoder. It is meant for a GPU.
size: m
embedding: {features: [shape], characters: none}
encoder: {pretrained: FacebookAI/xlm-roberta-large, depth: 0}
train: {pretrained_learning_rate: 1e-5, epochs: 10}
grid:
  data: [en_ewt, de_gsd, fr_gsd, nl_lassysmall]
  model: [crf, diff_mf]
  seed: [1, 2, 3, 4, 5, 6, 7, 8]
