"""A policy binds `upgrade` and `bisect` as it binds `plan`, and --force does not lift it."""

import pytest

from tests.support.files import write_files
from tests.support.upgrading import git_module, only_have

BAN = """title = "no archives"
severity = "error"
[affected]
terraform = [">= 0"]
[[trigger]]
block = "data.archive_file"
"""
WRITES = """data "archive_file" "a" {
  type        = "zip"
  source_file = "${path.module}/main.tf"
  output_path = "PATH"
}
"""


@pytest.mark.parametrize("in_module", [False, True], ids=["in the root", "in a module that is not installed"])
@pytest.mark.parametrize(
    "line",
    [
        "upgrade --dry-run --to 1.15.5 --force",
        "bisect --good 1.9.8 --bad 1.15.5 -- plan",
        "bisect --good 1.9.8 --bad 1.15.5 --compare-plans",
    ],
)
def test_what_a_policy_bans_is_never_planned(box, line, in_module):
    only_have(box, "1.9.8", "1.15.5")
    main = WRITES.replace("PATH", str(box.root / "ran.zip"))
    if in_module:
        main = f'module "m" {{\n  source = "{git_module(box, {"main.tf": main})}"\n}}\n'
    box.write({"main.tf": main, ".terraform-version": "1.9.8"})
    policy = write_files(box.root / "policy", {"no-archives/rule.toml": BAN})
    done = box.tfwrap(*line.split(), env={"TFWRAP_POLICY": policy}, status=1)
    assert "no-archives" in done.stdout + done.stderr
    assert not (box.root / "ran.zip").exists()
    box.terraform("init")
    box.terraform("plan")
    assert (box.root / "ran.zip").exists()
