# Diffusion with an unstructured denoiser.
order: 0
diffusion:
  steps: 16
