# The teacher of `bundled_fr`: half of XLM-RoBERTa, and one epoch, which takes under an hour on one core.
data: fr_gsd
columns: [upos, feats]
encoder: {pretrained: FacebookAI/xlm-roberta-base, layers: 6}
train: {epochs: 1, batch_size: 512, learning_rate: 2e-3, pretrained_learning_rate: 1.2e-4}
