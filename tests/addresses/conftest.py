import pytest

from tests.addresses import projects
from tests.support import binaries
from tests.support.backends import HttpBackend


class Project:
    """The sandbox's project, on a real binary."""

    def __init__(self, box, backend=None):
        self.box = box
        self.backend = backend
        self.use("1.9.8")
        if backend:
            box.write({"backend.tf": backend.block()})

    def use(self, release):
        if release != getattr(self, "release", None):
            self.box.have(release)
        self.release = release
        self.command = binaries.real(release).name
        self.box.env["TFWRAP_VERSION"] = release.split()[-1]

    def bare(self, *args):
        """Without the shim."""
        result = projects.run(self.release, self.box.project, *args)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def apply(self, files, *args):
        self.box.write(files)
        self.bare("init")
        self.bare("apply", "-auto-approve", *args)

    def objects(self):
        return set(self.bare("state", "list").splitlines())

    def run(self, *args, **options):
        result = self.box.run(self.command, *args, **options)
        lines = result.stderr.splitlines(keepends=True)
        result.stderr = "".join(line for line in lines if not line.startswith("tfwrap: using "))
        return result

    def stopped(self, *args, **options):
        result = self.run(*args, status=1, **options)
        assert "was not run" in result.stderr and result.stdout == "", result.stdout + result.stderr
        return result

    def planned(self, *args, **options):
        """The resource instances that a plan would change."""
        found = projects.changes(self.run("plan", "-json", *args, **options).stdout)
        return {address for address, _ in found if not address.startswith("output.")}


@pytest.fixture
def backend():
    with HttpBackend() as server:
        yield server


@pytest.fixture
def local(box):
    return Project(box)


@pytest.fixture
def remote(box, backend):
    return Project(box, backend)


@pytest.fixture(params=["local", "remote"])
def project(request):
    return request.getfixturevalue(request.param)
