"""What the functions and binders of a formula mean.

Each is one record (`records`), listed in `registry`. From the records follow the parser's names,
enclosures over boxes (`evaluate`), derivatives (`derivative`), power series (`series`), the
algebra's identities, and outside the core the LaTeX, the SymPy and mpmath twins and the manual.

The records of functions are in `arithmetic`, `exponential`, `trigonometric`, `gamma`, `inverses`
and `mechanisms`. Those in `binders` have their methods in `sums`, `integrals`, `extrema` and
`divergences`, which cut a range into `panels`, bound its ends by `tails`, and count their `effort`.
`cases` has piecewise, and `laws` the distributions. `own_pair` bounds a mechanism that is given as
two of them, through `output_cells`.
"""
