import pytest

from tests.backends import HttpBackend


@pytest.fixture
def backend():
    with HttpBackend() as server:
        yield server
