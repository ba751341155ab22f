"""A rehearsal's verdict against the truth, which is the bare plan in the real folder before and after the upgrade.

TFWRAP_TEST_SEEDS=N draws N projects.
"""

import random

import pytest

from tests.rehearsal.generating import NEW, OLD, ROOT, Built, Project, drawn
from tests.support import binaries
from tests.support.backends import HttpBackend
from tests.support.seeds import seeds
from tests.support.upgrading import candidate, leftovers, only_have, snapshot, upgrade_one, waive_every_rule

SEEDS = seeds(2)


def verdict_checked_against_the_truth(box, project):
    (box.root / "programs/terragrunt").symlink_to(binaries.program("terragrunt"))
    only_have(box, OLD, NEW)
    waive_every_rule(box)
    with HttpBackend() as backend:
        built = Built(box, backend, project)
        backend.requests.clear()
        before = snapshot(box.project.parent)
        result = upgrade_one(box, ROOT, "--dry-run")
        assert snapshot(box.project.parent) == before
        assert {method for method, _ in backend.requests} <= {"GET"}
        assert leftovers(box) == []
        old, new = built.real_plans(OLD), built.real_plans(NEW)

    rehearsals = candidate(result, NEW)["rehearsals"]
    assert sorted(each["workspace"] for each in rehearsals) == built.workspaces
    for rehearsal in rehearsals:
        assert rehearsal["basis"] == "plan", rehearsal
        check_one(project, rehearsal, old[rehearsal["workspace"]], new[rehearsal["workspace"]])
    verdicts = {each["verdict"] for each in rehearsals}
    assert (result["to"] == NEW) == (verdicts == {"agrees"})
    # A planted change shows in the real plans, unless it is joined to a value that they do not know.
    assert (old != new) == project.is_changed or (project.is_changed and project.plant.startswith("after"))
    return max(verdicts)


def check_one(project, rehearsal, old, new):
    differing = {address for address in old.keys() | new.keys() if old.get(address) != new.get(address)}
    if rehearsal["verdict"] == "cannot tell":
        assert project.depends_on_path, rehearsal
    elif rehearsal["verdict"] == "differs":
        assert rehearsal["failure"] is None
        assert {each["address"] for each in rehearsal["differences"]} <= differing
    else:
        assert differing <= {each["address"] for each in rehearsal["not_compared"]}
        actions = [action for address, (own, *_) in old.items() if not address.startswith("output") for action in own]
        counts = [actions.count(action) for action in ("create", "update", "delete")]
        assert list(rehearsal["pending"].values()) == counts


@pytest.mark.parametrize("seed", SEEDS)
def test_the_verdict_on_a_generated_project_is_true(box, seed):
    verdict_checked_against_the_truth(box, drawn(random.Random(seed)))


@pytest.mark.parametrize(
    ("project", "verdict"),
    [
        (Project("local state", (), "after abspath", True), "cannot tell"),
        (Project("local state", ("writes a file",), "after file in .terraform", True, in_git=False), "differs"),
        (Project("remote state", (), "beside the path", True), "cannot tell"),
        (Project("workspaces", ("links",), "check", True), "differs"),
        (Project("local state", (), "sensitivity", True), "differs"),
        (Project("unit in place", (), "resource", True, is_fresh=True), "differs"),
        (Project("unit with a dependency", (), "resource", False, is_fresh=True), "agrees"),
        (Project("stack", (), "resource", True, is_fresh=True), "differs"),
    ],
    ids=lambda value: f"{value.layout}, {value.plant}" if isinstance(value, Project) else value,
)
def test_a_project_that_once_had_the_wrong_verdict(box, project, verdict):
    assert verdict_checked_against_the_truth(box, project) == verdict
