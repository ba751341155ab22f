import pytest

from tests.support.backends import HttpBackend


@pytest.fixture
def backend():
    with HttpBackend() as server:
        yield server
