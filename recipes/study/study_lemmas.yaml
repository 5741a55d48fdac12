# Whether masking diffusion gets more words right in every column, lemmas too, on small treebanks.
size: compact
tokenizer: tables  # which is learned at once; the scores are on gold words
int8: false
grid:
  data: [
    UD_Afrikaans-AfriBooms, UD_Czech-CLTT, UD_Italian-TWITTIRO, UD_Marathi-UFAL, UD_Turkish-FrameNet, UD_Welsh-CCG,
  ]
  model: [crf, diff_mask]
  seed: [1, 2]
