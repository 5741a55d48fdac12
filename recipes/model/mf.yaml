# A CRF approximated by parallel mean field.
inference:
  kind: mean_field
