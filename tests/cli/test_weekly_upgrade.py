"""examples/ci/github-upgrade.yml, with its script really run."""

import shutil

import pytest

from tests.support.recipes import fresh_checkout, logged_gh, run_step, workflow
from tests.support.upgrading import declare_stateless, git, only_have, requiring, use_project

JOBS = workflow("github-upgrade")["jobs"]


@pytest.fixture
def box(box):
    logged_gh(box)
    return box


def check_in(box):
    git(box, "git init -qb main; git add -A; git commit -qm.; git clone -q --bare . ../origin")


def propose(box, status=0):
    folder = fresh_checkout(box, box.project / "../origin", "main")
    return run_step(box, JOBS["propose"], "Check the patch", cwd=folder, status=status).stdout


def run_job(box, status=0):
    shutil.rmtree(box.root / "runner", ignore_errors=True)
    said = run_step(box, JOBS["rehearse"], "Rehearse", status=status).stdout
    if "changed=true" in (box.root / "output").read_text():
        propose(box)
    return said


def test_it_opens_a_pull_request_only_when_something_moved(box):
    declare_stateless(box)
    box.mirror.add_stand_ins("1.9.7", "1.9.8")
    box.write({"main.tf": "", ".terraform-version": "1.9.7\n"})
    check_in(box)
    run_job(box)
    assert "1.9.7 to 1.9.8" in (box.root / "runner/upgrade/body.md").read_text()
    git(box, "git commit -qam.")
    run_job(box)
    assert (box.root / "gh").read_text().count("pr create") == 1
    assert git(box, "git -C ../origin show tfwrap/upgrade:.terraform-version") == "1.9.8\n"


def test_it_moves_as_far_as_it_can_and_fails_when_a_release_is_held_back(box):
    declare_stateless(box)
    only_have(box, "1.9.6", "1.9.8", "1.15.5")
    use_project(box, "yaml-number", pin="1.9.6")
    check_in(box)
    assert "::error title=tfwrap::An upgrade is held back" in run_job(box, status=3)
    assert "1.15.5 is the first release that disagrees" in (box.root / "summary").read_text()
    assert git(box, "git -C ../origin show tfwrap/upgrade:.terraform-version") == "1.9.8\n"


def test_it_fails_for_a_root_that_no_file_holds(box):
    box.mirror.add_stand_ins("1.9.8")
    box.write({"main.tf": ""})
    check_in(box)
    assert "could not be upgraded" in run_job(box, status=1)
    assert "run `tfwrap lock`" in (box.root / "summary").read_text()


def test_it_moves_a_range_and_commits_the_pin_of_a_root_that_is_left_behind(box):
    declare_stateless(box)
    box.mirror.add_stand_ins("1.9.8", "1.11.4")
    box.write(
        {"a/main.tf": requiring("~> 1.9.0"), "b/main.tf": requiring("!= 1.11.4"), ".terraform-version": "1.9.8\n"}
    )
    check_in(box)
    box.write({"credentials.json": "{}"})
    run_job(box, status=3)
    changed = git(box, "git -C ../origin show --format= --name-only tfwrap/upgrade").split()
    assert changed == [".terraform-version", "a/main.tf", "b/.terraform-version"]


@pytest.mark.parametrize(
    "script",
    [
        "mkdir -p .github/workflows; echo a > .github/workflows/a.yml",
        "echo a > .tfwrap.toml",
        "/bin/ln -s /etc/hostname link.tf",
        "/bin/chmod +x main.tf",
        "git rm -q main.tf",
        "echo a > 'a.tf\nMakefile'",
    ],
)
def test_a_patch_that_does_more_than_move_versions_is_not_pushed(box, script):
    box.write({"main.tf": "", ".terraform-version": "1.9.7\n", "../../runner/upgrade/body.md": ""})
    check_in(box)
    git(box, f"{script}; echo 1.9.8 > .terraform-version; git add -A; git diff HEAD > ../../runner/upgrade/patch")
    assert "it was not pushed" in propose(box, status=1)
    assert git(box, "git -C ../origin branch --list 'tfwrap/*'") == ""
