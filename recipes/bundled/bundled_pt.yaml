# The bundled model `pt`. Write the text with benchmarks/untagged.py.
data: pt
model: uni
size: student
vectors: FacebookAI/xlm-roberta-base
distill:
  teacher: pos_best
  text: [untagged/pt_europarl.txt, untagged/pt_machado.txt, untagged/pt_handbook.txt]
train: {epochs: 12}
