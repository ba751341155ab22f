"""Whether a `moved` block brings an object to a resource, against a real plan."""

import json
import subprocess

import pytest

from tests.support import binaries
from tests.support.files import write_files
from tests.support.rule_fixtures import engine_for
from tfwrap.base.tools import TERRAFORM
from tfwrap.rules.stored import Stored, stored

MAIN = 'resource "terraform_data" "new" {}\nmodule "m" {\n  source = "./m"\n}\n'
OLD = {
    "mode": "managed",
    "type": "terraform_data",
    "name": "old",
    "provider": 'provider["terraform.io/builtin/terraform"]',
    "instances": [{"schema_version": 0, "attributes": {"id": "1"}}],
}


def moves(*pairs):
    return "".join(f"moved {{\n  from = terraform_data.{a}\n  to = terraform_data.{b}\n}}\n" for a, b in pairs)


@pytest.mark.parametrize(
    ("in_root", "in_child", "expected"),
    [
        (moves(("old", "new")), "", Stored.UNKNOWN),
        (moves(("between", "new"), ("old", "between")), "", Stored.UNKNOWN),
        (moves(("long_gone", "new")), "", Stored.NONE),
        ("", moves(("old", "new")), Stored.NONE),
    ],
    ids=["pending", "in a chain", "spent", "of the same names in another module"],
)
def test_only_a_move_that_has_an_object_to_bring_casts_doubt(in_root, in_child, expected, tmp_path):
    state = json.dumps({"version": 4, "terraform_version": "1.9.8", "resources": [OLD]})
    write_files(tmp_path, {"main.tf": MAIN + in_root, "m/main.tf": in_child, "terraform.tfstate": state})
    for args in (["get"], ["plan", "-no-color"]):
        command = [binaries.real("1.9.8"), *args]
        ran = subprocess.run(command, cwd=tmp_path, env=binaries.environment(tmp_path), capture_output=True, check=True)
    assert (b"terraform_data.new will be created" in ran.stdout) == (expected is Stored.NONE)
    context = engine_for(TERRAFORM, tmp_path, ["plan"]).context
    root = context.evaluator.root
    assert stored(context, root.folder.named("resource", "terraform_data", "new"), root) is expected
