# Diffusion with an exact CRF as the denoiser.
inference:
  kind: exact
diffusion:
  steps: 16
