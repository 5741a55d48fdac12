# The bundled model `nl`. Write the text with benchmarks/untagged.py.
data: nl
model: uni
size: student
vectors: FacebookAI/xlm-roberta-base
distill:
  teacher: pos_best
  text: [untagged/nl_europarl.txt]
embedding: {max_pieces: 24000}
train: {epochs: 10}
