"""Claims as regression tests. Names load on first use, as pytest imports this at every start."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
