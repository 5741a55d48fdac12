data: UD_Afrikaans-AfriBooms
model: diff_mask
size: compact
seed: 1
capacity: fixed
task: tag
columns:
- upos
- xpos
- feats
- lemma
order: 1
init: null
entities: null
vectors: null
int8: false
tokenizer: tables
word_list: null
lemmas: rules
corpus:
  name: UD_Afrikaans-AfriBooms
  train: null
  dev: null
  test: null
  url: https://github.com/UniversalDependencies/UD_Afrikaans-AfriBooms/archive/refs/tags/r2.15.zip
  hashes:
    train: null
    dev: null
    test: null
  format: null
  scheme: null
  word_column: null
  label_column: null
  encoding: utf-8
embedding:
  features:
  - lower
  - form
  - shape
  - prefix1
  - prefix2
  - prefix3
  - prefix4
  - prefix5
  - prefix6
  - prefix7
  - suffix1
  - suffix2
  - suffix3
  - suffix4
  - suffix5
  - suffix6
  min_count: 1
  width: 64
  characters: none
  character_width: 64
  bigrams: true
  max_vectors: 200000
  max_pieces: 60000
  vector_width: 64
  vector_dropout: 0.2
  word_dropout: 0.1
  rare_dropout: 2.0
  feature_dropout: 0.1
  token_dropout: 0.12
  bigram_dropout: 0.5
  adversarial: 0.0
encoder:
  kind: conv
  pretrained: null
  layers: null
  pooling: first
  drop_idle: false
  width: 128
  depth: 3
  hidden: 64
  heads: 4
  dropout: 0.15
  positions: distance
denoiser:
  width: 64
  depth: 1
  hidden: 64
  heads: 2
  dropout: 0.0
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
  hidden: 0
  pairs: shared
  max_tags: 64
inference:
  kind: mean_field
  iterations: 3
  temperature: 1.0
diffusion:
  steps: 3
  noise: mask
  power: 3.0
distill:
  teacher: null
  text: []
  format: null
  gold_share: 0.2
train:
  method: stochastic
  epochs: 15
  batch_size: 384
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
