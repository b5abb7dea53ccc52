"""Claims as regression tests. Names load on first use, as pytest imports this at every start."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from verifybound.testing.assertions import (
        assert_fails,
        assert_holds,
        assert_holds_on_grid,
        assert_refuted,
        assert_refuted_on_grid,
    )
    from verifybound.testing.functions import assert_close, assert_lower_bound, assert_upper_bound
    from verifybound.testing.regions import assert_disproved, assert_proved
    from verifybound.testing.strategies import points

__all__ = [
    "assert_close",
    "assert_disproved",
    "assert_fails",
    "assert_holds",
    "assert_holds_on_grid",
    "assert_lower_bound",
    "assert_proved",
    "assert_refuted",
    "assert_refuted_on_grid",
    "assert_upper_bound",
    "points",
]


def __getattr__(name: str) -> object:
    if name in __all__:
        for part in ("assertions", "functions", "strategies", "regions"):
            module = importlib.import_module(f"{__name__}.{part}")
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
