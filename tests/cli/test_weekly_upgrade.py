"""examples/ci/github-upgrade.yml, with its script really run."""

import pytest
import yaml

from tests.support import binaries
from tests.support.upgrading import git, only_have, requiring, use_project

JOB = yaml.safe_load((binaries.CHECKOUT / "examples/ci/github-upgrade.yml").read_text())["jobs"]["upgrade"]


@pytest.fixture
def box(box):
    box.program(box.root / "programs/gh", f'#!/bin/sh\necho "$@" >> {box.root}/gh\n'.encode())
    box.env |= JOB["env"] | {"RUNNER_TEMP": box.root, "GITHUB_STEP_SUMMARY": box.root / "summary.md"}
    return box


def check_in(box):
    git(box, "git init -q; git add -A; git commit -qm.; git init -q --bare ../origin; git remote add origin ../origin")


def run_job(box, status=0):
    return box.run("bash", "-ec", JOB["steps"][-1]["run"], status=status).stdout


def test_it_opens_a_pull_request_only_when_something_moved(box):
    box.mirror.add_stand_ins("1.9.7", "1.9.8")
    box.write({"main.tf": "", ".terraform-version": "1.9.7\n"})
    check_in(box)
    run_job(box)
    assert "1.9.7 to 1.9.8" in (box.root / "body.md").read_text()
    run_job(box)
    assert (box.root / "gh").read_text().count("pr create") == 1
    assert git(box, "git -C ../origin show tfwrap/upgrade:.terraform-version") == "1.9.8\n"


def test_it_moves_as_far_as_it_can_and_fails_when_a_release_is_held_back(box):
    only_have(box, "1.9.6", "1.9.8", "1.15.5")
    use_project(box, "yaml-number", pin="1.9.6")
    check_in(box)
    assert "::error title=tfwrap::An upgrade is held back" in run_job(box, status=3)
    assert "1.15.5 is the first release that disagrees" in (box.root / "summary.md").read_text()
    assert git(box, "git -C ../origin show tfwrap/upgrade:.terraform-version") == "1.9.8\n"


def test_it_fails_for_a_root_that_no_file_holds(box):
    box.mirror.add_stand_ins("1.9.8")
    box.write({"main.tf": ""})
    check_in(box)
    assert "could not be upgraded" in run_job(box, status=1)
    assert "run `tfwrap lock`" in (box.root / "summary.md").read_text()


def test_it_moves_a_range_and_commits_the_pin_of_a_root_that_is_left_behind(box):
    box.mirror.add_stand_ins("1.9.8", "1.11.4")
    box.write(
        {"a/main.tf": requiring("~> 1.9.0"), "b/main.tf": requiring("!= 1.11.4"), ".terraform-version": "1.9.8\n"}
    )
    check_in(box)
    box.write({"credentials.json": "{}"})
    run_job(box, status=3)
    changed = git(box, "git -C ../origin show --format= --name-only tfwrap/upgrade").split()
    assert changed == [".terraform-version", "a/main.tf", "b/.terraform-version"]
