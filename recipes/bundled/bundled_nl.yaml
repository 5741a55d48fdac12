# The bundled model `nl`. Write the text with benchmarks/untagged.py, and add UD Dutch-LassySmall's training file.
data: nl
model: uni
size: student
vectors: FacebookAI/xlm-roberta-base
distill:
  teacher: pos_best
  text: [untagged/nl_europarl.txt, untagged/nl_lassysmall.conllu]
embedding: {max_pieces: 24000}
# Whether a verb is an auxiliary often shows only at the far end of its clause, which a convolution does not reach.
encoder: {kind: lstm, depth: 1, hidden: 96, dropout: 0.15}
train: {epochs: 14}
