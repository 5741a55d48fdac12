# A narrower `compact`, for one column under diffusion: as accurate on English dev, and faster.
encoder: {width: 112, hidden: 56}
if_diffusion:
  denoiser: {width: 32, hidden: 32}
