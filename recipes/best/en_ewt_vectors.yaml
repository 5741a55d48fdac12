# The compact network with RoBERTa's input embeddings, which cost nothing per word once it is cached.
data: en_ewt
model: crf
vectors: FacebookAI/roberta-base
