import subprocess

import pytest

from tests.rules.findings import call, summary
from tests.support import binaries
from tests.support.files import write_files
from tfwrap.base.tools import OPENTOFU

CONFIGURED = 'provider "null" {\n  version = "1"\n}\n'


@pytest.mark.parametrize(
    ("root", "files", "expected"),
    [
        (call("a") + call("b", "count = 1"), {"a/m.tf": CONFIGURED}, "sibling-provider a/m.tf"),
        (
            call("a") + call("b", "depends_on = [module.a]"),
            {"a/m.tf": call("c"), "a/c/m.tf": CONFIGURED},
            "sibling-provider a/c/m.tf",
        ),
        (
            call("a") + call("b", "count = 1"),
            {"a/m.tf": 'provider "null" {\n  features {}\n}\n'},
            "sibling-provider a/m.tf",
        ),
        (call("a") + call("b", "depends_on = []"), {"a/m.tf": CONFIGURED}, None),
        (
            call("a") + call("b", "count = 1"),
            {"a/m.tf": 'provider "null" {}\nprovider "null" {\n  alias = "x"\n}\n'},
            None,
        ),
        (CONFIGURED + call("b", "count = 1"), {}, None),
        (call("a") + call("b"), {"a/m.tf": CONFIGURED, "b/m.tf": call("c", "count = 1"), "b/c/m.tf": ""}, None),
        (call("a"), {"a/m.tf": CONFIGURED + call("c", "for_each = {}")}, "provider-above-repeated-call a/m.tf"),
        (call("a", "count = 1") + call("b", "count = 1"), {"a/m.tf": CONFIGURED}, "provider-in-repeated-module a/m.tf"),
        (
            call("a") + call("again", "count = 1", source="a"),
            {"a/m.tf": CONFIGURED},
            "provider-in-repeated-module a/m.tf",
        ),
    ],
)
def test_which_of_the_three_provider_faults_it_is_on_1_2_0(tmp_path, root, files, expected):
    write_files(tmp_path, {"main.tf": root, "b/x.tf": ""} | files)
    assert summary(tmp_path, "1.2.0") == ([f"error {expected}"] if expected else [])
    assert bool(summary(tmp_path, "1.2.1")) == ("in-repeated" in str(expected))


@pytest.mark.parametrize(
    ("value", "computed"),
    [
        ("local.east", False),
        ('"local.east"', False),
        ('local["east"]', True),
        ("true ? local.east : local.east", True),
        ('"local.${local.side}"', True),
        ("local.chosen", True),
        ("local.east[local.side]", True),
    ],
)
@pytest.mark.parametrize(
    "use", [call("a", "providers = { local = %s }"), 'data "local_file" "a" {\n  provider = %s\n  filename = "a"\n}\n']
)
def test_computed_provider_references_agree_with_the_real_binary(tmp_path, value, use, computed):
    config = 'provider "local" {\n  alias = "east"\n}\nlocals {\n  side = "east"\n  east = 1\n  chosen = 1\n}\n'
    write_files(
        tmp_path, {"main.tf": config + use % value, "a/main.tf": 'data "local_file" "a" {\n  filename = "a"\n}\n'}
    )
    assert summary(tmp_path) == ["error computed-provider-reference main.tf"] * computed
    command = ["sh", "-c", '"$0" init && "$0" validate', binaries.real("1.15.5")]
    done = subprocess.run(command, cwd=tmp_path, env=binaries.environment(tmp_path), capture_output=True)
    assert done.returncode == computed


def test_opentofu_may_index_a_provider(tmp_path):
    write_files(tmp_path, {"main.tf": call("a", "providers = { aws = aws.by_region[each.key] }")})
    assert summary(tmp_path, "1.11.4", tool=OPENTOFU) == []
