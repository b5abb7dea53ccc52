"""The events that describe a run, for `stages=`. Their numbers may be given in any form.

>>> from verifybound.events import Composed, Gaussian, Poisson, Repeated, Zcdp
>>> run = Composed([Repeated(Poisson(0.01, Gaussian(1)), 100), Zcdp(0.01)])
>>> print(f"{verifybound.epsilon(stages=run, delta=1e-5):.1f}")
[0.8, 1.0]
"""

from verifybound.accounting.own_pair import DistributionPair
from verifybound.core.privacy import events as _built_in
from verifybound.core.privacy.events import *  # noqa: F403
from verifybound.core.privacy.tree import Event

__all__ = ["DistributionPair", "Event"]
__all__ += _built_in.__all__
