import os

import pytest


@pytest.fixture
def rounds():
    """`rounds(quick, long)` is the second number under `make soak`."""
    return lambda quick, long: long if os.environ.get("SOAK") else quick
