data: en_ewt
model: diff_mf
size: tiny
seed: 2
capacity: fixed
task: tag
columns:
- upos
order: 1
init: null
entities: null
vectors: null
int8: false
tokenizer: tables
word_list: null
lemmas: rules
corpus:
  name: en_ewt
  train:
  - en_ewt-ud-train.conllu
  dev:
  - en_ewt-ud-dev.conllu
  test:
  - en_ewt-ud-test.conllu
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_English-EWT/r2.15
  hashes:
    train: 923bf1833b001b61ef4d269a7341f556330387e3
    dev: a52bf01f6046805bf1d32e6ba551d255c2cb378d
    test: 6864602ba0914429b357cce1483f6a21e8a1cc2e
  format: null
  scheme: null
  word_column: null
  label_column: null
  encoding: utf-8
embedding:
  features:
  - form
  min_count: 1
  width: 64
  characters: lstm
  character_width: 64
  bigrams: false
  max_vectors: 200000
  max_pieces: 60000
  vector_width: 64
  vector_dropout: 0.2
  word_dropout: 0.1
  rare_dropout: 2.0
  feature_dropout: 0.0
  token_dropout: 0.0
  bigram_dropout: 0.5
  adversarial: 0.0
encoder:
  kind: transformer
  pretrained: null
  layers: null
  pooling: first
  drop_idle: false
  width: 64
  depth: 2
  hidden: 128
  heads: 4
  dropout: 0.1
  positions: distance
denoiser:
  width: 40
  depth: 4
  hidden: 56
  heads: 2
  dropout: 0.1
linear:
  features: []
  width: 32
  share: 0.3
recurrent:
  features: []
  width: 96
  hidden: 64
  share: 0.35
head:
  kind: crf
  hidden: 32
  pairs: position
  max_tags: 64
inference:
  kind: mean_field
  iterations: 5
  temperature: 1.0
diffusion:
  steps: 16
  noise: uniform
  power: 3.0
distill:
  teacher: null
  text: []
  format: null
  gold_share: 0.2
train:
  method: stochastic
  epochs: 6
  batch_size: 896
  learning_rate: 0.003
  table_learning_rate: 0.01
  pretrained_learning_rate: 4.0e-05
  inherited_learning_rate: 5.0e-05
  precision: null
  accumulation: 1
  checkpointing: false
  compile: false
  l1: 0.0
  l2: 0.0
  prior: 0.2
  weight_decay: 0.05
  smoothing: 0.0
  warmup: 0.05
  clip: 1.0
