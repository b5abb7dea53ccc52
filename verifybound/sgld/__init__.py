"""The chain of bounds of the SGLD paper, for a schedule of step sizes."""
