data: nl_lassysmall
model: bilstm_crf
size: compact
seed: 1
