# The bundled model `fr`. Write the text with benchmarks/untagged.py.
data: fr_gsd
model: uni
size: student
columns: [upos, feats, lemma]
vectors: FacebookAI/xlm-roberta-base
distill:
  teacher: teacher_fr
  text: [untagged/fr_europarl.txt, untagged/fr_handbook.txt]
embedding: {min_count: 4}
train: {epochs: 8}
