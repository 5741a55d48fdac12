data: en_ewt
model: bilstm_crf
size: compact
seed: 1
