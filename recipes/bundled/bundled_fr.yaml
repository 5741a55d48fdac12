# The bundled model `fr`. Train fr_gsd_best first, and write the text with benchmarks/untagged.py.
data: fr_gsd
model: uni
columns: [upos, lemma]
vectors: google-bert/bert-base-multilingual-cased
distill:
  teacher: runs/fr_gsd_best/model.pt
  text: [untagged/fr_europarl.txt, untagged/fr_handbook.txt]
  gold_share: 0.35
# There is less text than for English, so there is more dropout.
embedding: {vector_width: 48, word_dropout: 0.15, rare_dropout: 5, token_dropout: 0.06, vector_dropout: 0.15}
encoder: {hidden: 96, dropout: 0.1}
train: {epochs: 10, smoothing: 0.02}
