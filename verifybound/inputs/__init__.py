"""Users' files, read as people really save them.

`files` turns bytes into lines and writes outputs whole. `sheets` cuts CSV, TSV and xlsx into cells,
and `rows` finds the table in them. `headers` says which column a name means, and `numerals` what
number a cell means. `options` reads the options that several jobs share, and `keywords` spells
out the keywords that several functions share.
"""
