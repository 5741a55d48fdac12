data: null
model: diff_mf
size: compact
seed: 1
task: tag
columns:
- upos
order: 1
vectors: null
int8: true
corpus:
  name: null
  train: sample/train.txt
  dev: sample/dev.txt
  test: null
  url: null
  hashes:
    train: null
    dev: null
    test: null
  format: slash
  scheme: null
  word_column: null
  label_column: null
embedding:
  features:
  - lower
  - shape
  - suffix2
  min_count: 1
  width: 8
  characters: none
  character_width: 64
  bigrams: true
  max_vectors: 200000
  vector_width: 64
  vector_dropout: 0.2
  word_dropout: 0.1
  rare_dropout: 2.0
  feature_dropout: 0.1
  token_dropout: 0.12
  bigram_dropout: 0.5
encoder:
  kind: conv
  pretrained: null
  width: 16
  depth: 1
  hidden: 8
  heads: 4
  dropout: 0.15
denoiser:
  width: 8
  depth: 1
  hidden: 8
  heads: 2
  dropout: 0.0
head:
  kind: crf
  hidden: 0
  pairs: shared
  max_tags: 64
inference:
  kind: mean_field
  iterations: 3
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
  epochs: 12
  batch_size: 64
  learning_rate: 0.02
  table_learning_rate: 0.01
  pretrained_learning_rate: 4.0e-05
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
