"""A claim over a grid of values: the data behind plots."""
