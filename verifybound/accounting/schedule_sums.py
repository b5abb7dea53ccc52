"""Chooses how the core adds up the divergences of many steps whose noise differs."""

from verifybound.core.privacy.subsampled.composition import composed_divergences

__all__ = ["composed_divergences"]
