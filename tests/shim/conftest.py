import pexpect
import pytest

from tests.support import binaries

CONFIG = 'resource "terraform_data" "a" {\n  input = "é"\n}\noutput "a" {\n  value = terraform_data.a.output\n}\n'


@pytest.fixture
def real(box):
    box.have("1.9.8")
    box.write({"main.tf": CONFIG, ".terraform-version": "1.9.8\n"})
    return str(binaries.real("1.9.8"))


def spawn(box, *args):
    return pexpect.spawn("terraform", list(args), cwd=box.project, env=box.environment(), encoding="utf-8", timeout=60)
