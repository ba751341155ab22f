"""A lock that is out of date, and the setting `frozen`."""

import pytest

from tests.support.projects import RESOURCE, release, requiring

FROZEN = {"TFWRAP_FROZEN": "true"}


@pytest.fixture
def locked(box):
    release(box, "1.9.8", "1.14.9")
    box.write({".terraform-version": "1.9", "main.tf": RESOURCE})
    box.tfwrap("lock")
    return box


def test_the_locks_release_runs_in_silence(locked):
    assert locked.terraform("plan", env=FROZEN).stderr == ""
    assert locked.findings(status=0) == []


@pytest.mark.parametrize("files", [{".terraform-version": "1.14"}, {".terraform-version": ""} | requiring(">= 1.10")])
def test_check_fails_on_a_lock_that_is_ruled_out_and_so_does_a_frozen_shim(locked, files):
    locked.write(files)
    (finding,) = locked.findings(status=1)
    assert (finding["rule"], finding["file"], finding["line"]) == ("stale-lock", ".tfwrap.lock", 5)
    locked.mirror.requests.clear()
    stopped = locked.terraform("plan", env=FROZEN | {"TFWRAP_CHECKS": "off"}, status=1)
    assert (stopped.stdout, locked.mirror.requests) == ("", [])
    assert "1.9.8 in .tfwrap.lock is outside" in stopped.stderr
    assert ".tfwrap.lock has 1.9.8" in locked.warm_up("terraform", "plan").stderr
    locked.tfwrap("lock", env=FROZEN)
    assert locked.running(env=FROZEN) == "1.14.9"


def test_an_exact_pin_runs_when_frozen_and_says_that_the_lock_differs(locked):
    locked.write({".terraform-version": "1.14.9"})
    assert ".tfwrap.lock has 1.9.8" in locked.terraform("plan", env=FROZEN).stderr
    assert [each["rule"] for each in locked.findings(status=1)] == ["stale-lock"]


def test_a_variable_does_not_make_the_lock_stale(locked):
    assert locked.findings(status=0, env={"TFWRAP_VERSION": "1.14.9"}) == []


def test_frozen_takes_nothing_from_this_machine_or_from_a_saved_plan(locked):
    locked.write({".terraform-version": "latest"})
    locked.terraform("plan", "-out=saved", env={"TFWRAP_VERSION": "1.14.9"})
    assert "was saved by 1.14.9" in locked.terraform("apply", "saved", env=FROZEN, status=1).stderr
    (locked.project / ".tfwrap.lock").unlink()
    locked.terraform("plan")
    assert "no exact pin and no lock" in locked.terraform("plan", env=FROZEN, status=1).stderr


def test_a_project_may_turn_frozen_on_and_not_off(box):
    release(box, "1.9.8")
    box.write({".tfwrap.toml": "frozen = true\n"})
    assert "`frozen` is on" in box.terraform("version", status=1).stderr
    box.write({".tfwrap.toml": "frozen = false\n", "../../home/.tfwrap/config.toml": "frozen = true\n"})
    assert "`frozen` is on" in box.terraform("version", status=1).stderr


def test_if_locked_freezes_only_a_project_that_has_a_lock(locked):
    env = {"TFWRAP_FROZEN": "if-locked"}
    locked.write({".terraform-version": "1.14"})
    assert "`frozen` is on" in locked.terraform("version", env=env, status=1).stderr
    (locked.project / ".tfwrap.lock").unlink()
    assert locked.running(env=env) == "1.14.9"
    locked.write({".tfwrap.toml": "frozen = true\n"})
    assert "`frozen` is on" in locked.terraform("version", env=env, status=1).stderr
