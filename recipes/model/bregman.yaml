# A CRF under mean regularisation, solved by Bregman projections.
inference:
  kind: bregman
