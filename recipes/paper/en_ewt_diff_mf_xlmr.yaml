# The paper's variant with XLM-RoBERTa large as the encoder. It is meant for a GPU.
data: en_ewt
model: diff_mf
size: m
embedding: {features: [shape], characters: none}
encoder: {pretrained: FacebookAI/xlm-roberta-large, depth: 0}
train: {pretrained_learning_rate: 1e-5, epochs: 10}
