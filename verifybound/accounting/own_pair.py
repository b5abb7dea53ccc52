"""A user's own mechanism, as a pair of distributions."""

from verifybound.core.functions.own_pair import DistributionPair

__all__ = ["DistributionPair"]
