"""Turns annotated CUDA code into differentiable operators: see `adgen.torch.load` and `adgen.jax.load`."""

from adgen._build import BuildError

__all__ = ["BuildError"]
