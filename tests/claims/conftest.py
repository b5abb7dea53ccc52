import time
from itertools import count

import pytest


@pytest.fixture
def counted_time(monkeypatch):
    """A clock that counts the looks at it gives every machine the same search to the same depth."""
    looks = count()
    monkeypatch.setattr(time, "monotonic", lambda: next(looks) / 10_000)
