"""examples/ci/github-fix.yml, with its scripts really run."""

import json

import pytest

from tests.support.recipes import RECIPES, fresh_checkout, logged_gh, run_step, workflow
from tests.support.registries import Repository
from tests.support.upgrading import apply, git, only_have

JOBS = workflow("github-fix")["jobs"]
IGNORED_AUTHORS = json.loads((RECIPES / "renovate.json").read_text())["gitIgnoredAuthors"]
BRANCH = "renovate/m-1.x"
RESOURCE = 'resource "terraform_data" "a" {}\n'


@pytest.fixture
def repository(box):
    repository = Repository(box.project)
    repository.commit({".gitignore": ".terraform/\n*.tfstate*\n", "main.tf": "", "app/.tfwrap.lock": ""})
    repository.git("switch", "-qc", BRANCH)
    return repository


def hand_over(box, script):
    """Leaves the patch that the first job would, if it had done this."""
    box.write({"../../runner/fix/patch": ""})
    git(box, f"{script}; git add -A; git diff HEAD > ../../runner/fix/patch")


def push(box, status=0, *, meanwhile="true"):
    """Runs the second job. Returns the author of the branch's last commit."""
    git(box, "git clone -q --bare . ../origin")
    folder = fresh_checkout(box, box.project / "../origin", BRANCH)
    git(box, meanwhile, cwd=box.project / "../origin")
    run_step(box, JOBS["push"], "Check the patch", {"BRANCH": BRANCH, "URL": "URL"}, cwd=folder, status=status)
    return git(box, f"git -C ../origin log -1 --format=%ae {BRANCH}").strip()


def test_the_lock_that_a_bot_left_behind_is_pushed_and_the_branch_then_passes(box):
    only_have(box, "1.9.8")
    module = Repository(box.root / "module")
    for tag in ("v1.0.0", "v1.1.0"):
        module.commit({"main.tf": f"# {tag}\n{RESOURCE}"}, tag)
    call = f'module "m" {{\n  source = "{module.source}?ref=v1.0.0"\n}}\n'
    box.write({"main.tf": call, ".terraform-version": "1.9.8\n", ".gitignore": ".terraform/\n*.tfstate*\n"})
    apply(box, "1.9.8")
    box.tfwrap("lock", "--modules")
    repository = Repository(box.project)
    base = repository.commit({})
    repository.git("switch", "-qc", BRANCH)
    repository.commit({"main.tf": call.replace("v1.0.0", "v1.1.0")})

    run_step(box, JOBS["fix"], "Mend", {"BASE": base})
    assert (box.root / "output").read_text() == "changed=true\n"
    assert push(box) in IGNORED_AUTHORS
    git(box, f"git reset -q --hard; git pull -q --ff-only ../origin {BRANCH}")
    assert "agrees" in box.tfwrap("rehearse", "--base", base).stdout


def test_after_an_edit_to_the_configuration_no_bot_merges(box, repository):
    calls = logged_gh(box, "enabled")
    hand_over(box, "echo a > app/.tfwrap.lock; echo 'moved {}' > moved.tf")
    author = push(box)
    assert (author.startswith("tfwrap"), author in IGNORED_AUTHORS) == (True, False)
    assert "pr merge --disable-auto URL" in calls.read_text()


@pytest.mark.parametrize(
    "script",
    ["mkdir -p .github/workflows; echo a > .github/workflows/a.yml", "echo a > .tfwrap.toml", "/bin/ln -s /etc a.tf"],
)
def test_a_patch_that_does_more_than_edit_the_configuration_is_not_pushed(box, repository, script):
    hand_over(box, f"echo a > app/.tfwrap.lock; {script}")
    assert push(box, status=1) == "example@example.com"


def test_nothing_is_pushed_to_a_branch_that_the_bot_has_since_replaced(box, repository):
    hand_over(box, "echo a > app/.tfwrap.lock")
    replace = f"git update-ref refs/heads/{BRANCH} $(git commit-tree -m rebased main^{{tree}})"
    assert push(box, status=1, meanwhile=replace) == "t@example.com"
