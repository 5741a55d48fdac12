# A first run that needs no download. Its 70 sentences were written for this project and are
# model-labelled. They show how the tools work, and are far too few for real use.
model: diff_mf
columns: [upos]
corpus:
  train: sample/train.txt
  dev: sample/dev.txt
  format: slash
train:
  epochs: 40
