# Diffusion that hides tags instead of changing them. It settles each word's surest column first.
inference:
  kind: mean_field
diffusion:
  noise: mask
  steps: 3
