"""Discrete diffusion over tag sequences, around any inference. The denoiser is a callable."""

from difftag.diffusion.engine import Denoiser, Diffusion
from difftag.diffusion.masking import Masking
from difftag.diffusion.noise import Noise

__all__ = ["Denoiser", "Diffusion", "Masking", "Noise"]
