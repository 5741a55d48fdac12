# The paper's GloVe ablation. It reads glove.6B.300d.txt from the current folder, or use --set vectors=FILE.
data: en_ewt
size: m
vectors: glove.6B.300d.txt
embedding: {max_vectors: 400000, vector_width: 256}
grid:
  model: [crf, diff_mf]
  seed: [1, 2, 3, 4, 5, 6, 7, 8]
