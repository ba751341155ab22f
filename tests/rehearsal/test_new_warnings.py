"""The warnings that only the candidate gives."""

import pytest

from tests.support import binaries
from tests.support.comparing import CALL, compared

DEPRECATED = 'resource "random_string" "NAME" {\n  count  = 2\n  length = 4\n  number = false\n}\n'
OLD = DEPRECATED.replace("NAME", "old")
READ = 'output "o" {\n  value = random_string.old[0].number\n}\n'
CHECK = 'check "c" {\n  assert {\n    condition = path.module == ""\n    error_message = "hunter2"\n  }\n}\n'


@pytest.mark.parametrize(("release", "unit"), [("1.5.7", False), ("tofu 1.11.5", False), ("1.15.5", True)])
def test_a_new_warning_is_found_behind_an_old_one_with_its_summary(box, release, unit):
    box.write({"main.tf": CALL, "m/main.tf": OLD} | ({"terragrunt.hcl": ""} if unit else {}))
    (box.root / "programs/terragrunt").symlink_to(binaries.program("terragrunt"))
    found = compared(box, release, {"m/main.tf": f"# It shifts.\n{OLD}{DEPRECATED.replace('NAME', 'new')}{CHECK}"})
    detail = "**NOTE**: This is deprecated, use `numeric` instead."
    assert found.warnings == (("Attribute Deprecated", detail, "m/main.tf", 10),)


def test_a_warning_that_a_release_only_rewords_is_not_new(box):
    box.write({"main.tf": CALL, "m/main.tf": OLD + READ})
    found = compared(box, "1.5.7", to="1.15.5")
    assert (found.planned.add, found.warnings) == (2, ())


def test_a_release_without_json_gives_its_warnings_as_text(box):
    box.write({"main.tf": 'variable "a" {\n  default = "x"\n}\n'})
    (warning,) = compared(box, "0.13.7", {"more.tf": 'variable "b" {\n  type = "string"\n  default = ""\n}\n'}).warnings
    assert (warning.summary, warning.place) == ("Quoted type constraints are deprecated", "more.tf:2")
