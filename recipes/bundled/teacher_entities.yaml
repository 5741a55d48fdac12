# The teacher of `bundled_entities`: two thirds of RoBERTa.
data: uner_en_ewt
encoder: {pretrained: FacebookAI/roberta-base, layers: 8}
train: {epochs: 1, pretrained_learning_rate: 7e-5}
