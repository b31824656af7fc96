import pytest
from hypothesis import HealthCheck, settings

# Property tests are seeded and quick.
settings.register_profile(
    "xlfit", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("xlfit")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Give the mark `host` to each test that has one of the marks of `tests/needs.py`."""
    for item in items:
        if any(mark.kwargs["reason"].startswith("needs ") for mark in item.iter_markers("skipif")):
            item.add_marker("host")
