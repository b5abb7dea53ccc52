"""Certified divergences and (ε, δ) of runs.

A run is a frozen tree of events (`tree`; `events` names every kind). Each kind has one module in
`mechanisms`, which turns it into pairs of output distributions (`pairs`, `atoms`, `mixtures`,
`envelope`). `loss` composes pairs to a two-sided (ε, δ), and `renyi` adds their divergences.
`closed_forms`, `subsampled` and `epsilon_box` enclose the formula language's functions over boxes.
Modules named `quick…` do the commonest work in the compiled kernel.

Searches live in `accounting`, but for the fixed rules that formulas need (`epsilon_box`).
"""
