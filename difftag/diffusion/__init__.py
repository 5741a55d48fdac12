"""Discrete diffusion over tag sequences, around any inference. The denoiser is a callable."""

from difftag.diffusion.masking import MaskingDiffusion
from difftag.diffusion.noise import Noise
from difftag.diffusion.process import Denoiser, Diffusion
from difftag.diffusion.uniform import UniformDiffusion

__all__ = ["Denoiser", "Diffusion", "MaskingDiffusion", "Noise", "UniformDiffusion"]
