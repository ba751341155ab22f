"""A large provider is read once and started seldom, and nothing is trusted or missed for it."""

import os
import re
import shutil

import pytest

from tests.support import binaries
from tests.support.mirror import PLATFORM
from tests.support.upgrading import apply, first_disagreement, only_have, upgrade, upgrade_one, wrap

PACKAGE = f"registry.terraform.io/hashicorp/null/3.2.4/{PLATFORM}"
RESOURCE = 'resource "null_resource" "a" {}\n'


@pytest.fixture
def box(box):
    """Its null provider is padded to the size of a large one."""
    only_have(box, "1.9.8")
    shutil.copytree(binaries.TOOLS / "mirror" / PACKAGE, box.root / "mirror" / PACKAGE)
    (program,) = (box.root / "mirror" / PACKAGE).iterdir()
    os.truncate(program, 201 * 2**20)
    settings = f'provider_installation {{\n  filesystem_mirror {{ path = "{box.root}/mirror" }}\n}}\n'
    box.env["TF_CLI_CONFIG_FILE"] = box.program(box.root / "cli.tfrc", settings.encode())
    box.write({".terraform-version": "1.9.8"})
    return box


def test_the_candidate_starts_it_only_to_plan(box):
    sizes = f'for file in "${{TF_DATA_DIR:-.terraform}}"/providers/{PACKAGE}/*; do [ -s "$file" ] && echo $1; done'
    after_init = f'if [ $1 = init ]; then {binaries.real("1.15.5")} "$@"; {sizes} >> {box.root}/saw; exit 0; fi'
    wrap(box, "1.15.5", "1.15.5", f"echo $1 >> {box.root}/ran\n{after_init}\n{sizes} >> {box.root}/saw")
    box.write({"main.tf": RESOURCE})
    apply(box, "1.9.8")
    result = upgrade_one(box)
    assert (result["to"], result["evidence"]["basis"]) == ("1.15.5", "plan")
    assert (box.root / "saw").read_text().split() == ["plan"]
    assert (box.root / "ran").read_text().split().count("validate") == 8


def test_a_package_that_one_root_has_checked_must_still_meet_another_roots_lock(box):
    wrap(box, "1.15.5", "1.15.5", "")
    box.write({"a/main.tf": RESOURCE, "a/.terraform-version": "1.9.8", "b/main.tf": RESOURCE})
    apply(box, "1.9.8", cwd=box.project / "a")
    lock = (box.project / "a/.terraform.lock.hcl").read_text()
    box.write({"b/.terraform.lock.hcl": re.sub(r'"h1:[^"]+"', f'"h1:{"A" * 43}="', lock)})
    first, second = upgrade(box, "--recursive", "--jobs", "1")
    assert (first["to"], second["to"]) == ("1.15.5", None)
    assert "checksums" in second["candidates"][0]["rehearsals"][0]["no_plan_because"]["message"]


def test_a_fault_on_half_the_runs_of_validate_is_caught_all_the_same(box):
    turn = f"set -C; if true 2>/dev/null > {box.root}/passed; then :; else /bin/rm -f {box.root}/passed; exit 1; fi"
    wrap(box, "1.9.9", "1.9.8", f'if [ "$1" = validate ]; then {turn}; fi')
    box.write({"main.tf": RESOURCE})
    apply(box, "1.9.8")
    assert first_disagreement(upgrade_one(box))["failure"]["step"] == "validate"
