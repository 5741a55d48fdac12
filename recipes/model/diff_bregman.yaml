# Diffusion with a Bregman CRF as the denoiser.
inference:
  kind: bregman
diffusion:
  steps: 16
