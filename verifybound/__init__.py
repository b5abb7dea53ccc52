"""Certified checks of privacy and generalization bounds."""

__version__ = "0.1.0"
