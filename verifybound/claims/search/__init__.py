"""The search for proofs and counterexamples. It proposes, and the checker decides.

`prove` runs a `campaign`, in which three methods take turns: the `hunt` for a counterexample; the
`prover`, whose `plans` are steered by `samples` and end in bisection; and `branching`, which
suits mechanisms and spreads over an executor. Their `effort` is counted, never timed.
"""
