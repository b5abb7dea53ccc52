"""The rank distance d_rank: how well noise and mixing hide a vocabulary's tokens.

`embeddings` and `readers` load the vectors, and `vocabulary` answers exact searches through the
kernel. `drank` reads the options, `draws` adds one of the `noises`, `study` turns the ranks into
results, and `budget` gives the certified ε from the `diameter`.
"""
