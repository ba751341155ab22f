"""The status of `tfwrap rehearse` against the truth, which is the real binary's plan in a fresh clone of each side.

TFWRAP_TEST_SEEDS=N draws N repositories.
"""

import random

import pytest

from tests.rehearsal.layouts import Layout, drawn
from tests.rehearsal.repositories import EditedRepository
from tests.support.backends import HttpBackend
from tests.support.bumping import waive_every_rule
from tests.support.registries import Registry
from tests.support.seeds import seeds

SEEDS = seeds(2)


def check_against_the_truth(box, layout, record_property):
    waive_every_rule(box)  # or a rule could stop what the plans missed
    with Registry(box.root / "registry") as registry, HttpBackend() as backend:
        repository = EditedRepository(box, layout, registry, backend)
        assert repository.base_is_quiet
        is_quiet = repository.edit_is_quiet()
        rehearsed = repository.rehearse()
    record_property("outcome", f"{'quiet' if is_quiet else 'not quiet'}, status {rehearsed.returncode}")
    said = f"{layout!r}\n{rehearsed.stdout}{rehearsed.stderr}"
    assert is_quiet == (layout.edit in ("harmless", "comment")), f"the generator is wrong: {said}"
    if not is_quiet:
        assert rehearsed.returncode in (1, 3), f"a false 0: {said}"
    elif layout.has_all_the_evidence:
        assert rehearsed.returncode == 0, f"a false alarm: {said}"


@pytest.mark.parametrize("seed", SEEDS)
def test_the_status_for_a_generated_repository_is_true(box, seed, record_property):
    check_against_the_truth(box, drawn(random.Random(seed)), record_property)


@pytest.mark.parametrize(
    "layout",
    [
        Layout("module", "tfvars", "harmful", tool="tofu"),
        Layout("module", "nearer file added", "harmful", runner="remote unit"),
        Layout("module", "var file", "harmless", runner="remote unit", tool="tofu"),
        Layout("module", "git tag", "harmless", "renamed module", state="workspace"),
        Layout("provider", "upper bound", "harmful", clone="working tree"),
    ],
    ids=str,
)
def test_a_repository_that_once_had_the_wrong_status(box, layout, record_property):
    check_against_the_truth(box, layout, record_property)
