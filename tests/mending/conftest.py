import pytest

from tests.mending.projects import Project


@pytest.fixture
def project(box):
    return Project(box)
