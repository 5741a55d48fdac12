# Diffusion with a mean-field CRF as the denoiser: the paper's model.
inference:
  kind: mean_field
diffusion:
  steps: 16
