"""Importance samplers with bounded weights, proved in proofs/monte-carlo.

`gaussian`, `mixture`, `laplace`, `elementary` and `outcomes` each prepare a sampler, from `terms`,
`envelope` and `proposal`. `runner` runs any of them for the `effort` that was asked for.
"""
