import os
import sys

import pytest

import kullback as kb

SKIPPED = 77


def pytest_configure():
    """CTest runs this folder on its own, and takes the exit status for a skip."""
    missing = [each for each in kb.devices() if not each.available]
    if missing:
        required = "KULLBACK_REQUIRE_DEVICE" in os.environ
        pytest.exit(missing[0].description, 1 if required else SKIPPED)


@pytest.fixture
def cupy(monkeypatch):
    import small_cupy

    monkeypatch.setitem(sys.modules, "cupy", small_cupy)
    return small_cupy
