"""Whether the baseline's state holds anything, and what an agreeing rehearsal runs to find out."""

import pytest

from tests.rehearsal.test_verdicts import ENCRYPTED
from tests.support import binaries
from tests.support.comparing import compared, runs
from tests.support.upgrading import apply

OUTPUT = 'output "o" {\n  value = 1\n}\n'
RESOURCE = 'resource "terraform_data" "a" {}\n'
KEY = {"TF_VAR_passphrase": "0123456789abcdef"}


@pytest.mark.parametrize("release", ["0.12.31", "0.13.7", "1.3.9", "1.15.5"])
def test_an_output_counts_only_once_it_is_in_the_state(box, release):
    box.write({"main.tf": OUTPUT})
    assert compared(box, release).has_objects is False
    box.run(binaries.real(release), "apply", "-auto-approve")
    assert compared(box, release).has_objects is True


def test_an_agreeing_rehearsal_reads_no_plan_that_is_empty(box):
    box.write({"main.tf": RESOURCE})
    apply(box, "1.9.8")
    assert compared(box, "1.9.8", {"more.tf": "locals {}\n"}).has_objects is True
    assert runs(box) == ["init", "init", "plan", "plan", "validate", "workspace"]
    box.run(binaries.real("1.9.8"), "destroy", "-auto-approve")
    assert compared(box, "1.9.8").has_objects is False


def test_an_encrypted_plan_tells_through_its_messages(box):
    box.write({"main.tf": ENCRYPTED})
    assert compared(box, "tofu 1.11.5", env=KEY).has_objects is False
    apply(box, "tofu 1.11.5", env=KEY)
    assert compared(box, "tofu 1.11.5", env=KEY).has_objects is True
    assert compared(box, "tofu 1.11.5", env=KEY, plan=["-refresh=false"]).has_objects is None


def test_without_a_plan_a_state_that_is_not_empty_tells_nothing(box):
    box.write({"main.tf": RESOURCE})
    apply(box, "1.9.8")
    box.write({"more.tf": 'variable "unset" {}\n'})
    found = compared(box, "1.9.8")
    assert (found.has_objects, found.no_plan.errors[0].summary) == (None, "No value for required variable")
