# The bundled model `en`. Train en_ewt_best and bundled_entities first, and write the text with benchmarks/untagged.py.
data: en_ewt
model: uni
columns: [upos, xpos, feats, lemma]
entities: runs/bundled_entities/model.pt
vectors: FacebookAI/roberta-base
distill:
  teacher: runs/en_ewt_best/model.pt
  text: [untagged/en_masc.txt, untagged/en_reviews.txt, untagged/en_framenet.txt]
embedding: {vector_width: 80}
encoder: {width: 96, hidden: 48}
train: {epochs: 6}
