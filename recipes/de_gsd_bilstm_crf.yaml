data: de_gsd
model: bilstm_crf
size: compact
seed: 1
