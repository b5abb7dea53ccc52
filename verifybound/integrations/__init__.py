"""Other privacy libraries as sources of runs. Each needs its own extra."""
