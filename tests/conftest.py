import os
import shutil
import signal
import subprocess

import pytest

from tests.support.mirror import Mirror
from tests.support.sandbox import TFWRAP, Sandbox
from tfwrap.project.roots import core_count


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, which would otherwise idle while a test waits for a timeout."""
    return core_count() + 1


@pytest.fixture(scope="session", autouse=True)
def interruptible():
    """A shell's background job ignores SIGINT, and every program that the tests start would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shims(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shims")
    subprocess.run([TFWRAP, "setup", "--dir", folder], check=True, env=os.environ | {"TFWRAP_HOME": str(folder)})
    return folder


@pytest.fixture
def mirror():
    with Mirror() as server:
        yield server


@pytest.fixture
def outside():
    with Mirror() as server:
        yield server


@pytest.fixture
def box(tmp_path, shims, mirror, outside):
    yield Sandbox(tmp_path.resolve(), shims, mirror, outside)
    shutil.rmtree(tmp_path, ignore_errors=True)  # real binaries are large
