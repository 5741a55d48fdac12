# A linear-chain CRF, with exact inference.
inference:
  kind: exact
