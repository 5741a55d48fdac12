data: nl_lassysmall
model: hmm
size: compact
seed: 1
