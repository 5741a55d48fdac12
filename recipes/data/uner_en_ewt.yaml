# Universal NER English-EWT, CC BY-SA 4.0. Annotated by Mayhew, Blevins et al.
task: ner
corpus:
  name: uner_en_ewt
  url: https://raw.githubusercontent.com/UniversalNER/UNER_English-EWT/8ed072de2fd24022cc62458997fe96a8fe191ea4
  train: en_ewt-ud-train.iob2
  dev: en_ewt-ud-dev.iob2
  test: en_ewt-ud-test.iob2
  format: columns
