"""Monte Carlo audits: a mechanism's samples held against its certified divergences.

`rdp`, `sgld`, `laplace` and `claim` estimate divergences, with the samplers in `sampling`. `run`
plays an attack on the `simulation` of any run. `options` has the keywords that they share, and
`common` their shared results.
"""
