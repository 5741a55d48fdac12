# WNUT-17 emerging entities, CC BY 4.0. Annotated by Derczynski et al. 2017.
task: ner
corpus:
  name: wnut17
  url: https://raw.githubusercontent.com/leondz/emerging_entities_17/e52a2d2a71ac1a051ca2d532eef28653c5c02603
  train: wnut17train.conll
  dev: emerging.dev.conll
  test: emerging.test.annotated
  format: columns
