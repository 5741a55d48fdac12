# The paper's GloVe variant. It reads glove.6B.300d.txt from the current folder, or use --set vectors=FILE.
data: en_ewt
model: diff_mf
size: m
vectors: glove.6B.300d.txt
embedding: {max_vectors: 400000, vector_width: 256}
