"""The parts of an upgrade that need no binary."""

import json
import os
import random

import pytest

from tfwrap.base.errors import UsageError
from tfwrap.base.versions import Version, parse_constraint, parse_version
from tfwrap.base.world import World
from tfwrap.facts.constraint_text import moved_constraint
from tfwrap.facts.rehearsal_settings import read_rehearsal_settings
from tfwrap.facts.terragrunt_unit import Unit
from tfwrap.workflows.rehearsal import stage
from tfwrap.workflows.rehearsal.failures import Secrets, Step, failure_of
from tfwrap.workflows.rehearsal.plans import Plan, differences, differing_spots
from tfwrap.workflows.rehearsal.workshop import Completed
from tfwrap.workflows.upgrading.search import newest_good


@pytest.mark.parametrize(
    ("text", "target", "moved"),
    [
        ("1.5.7", "1.9.8", "1.9.8"),
        ("= v1.5.7", "1.9.8", "= v1.9.8"),
        ("~> 1.5.0", "1.9.8", "~> 1.9.0"),
        ("~>1.5.2", "1.9.8", "~>1.9.8"),
        ("~> 1.5", "2.1.3", "~> 2.1"),
        (">= 1.3,  < 1.6", "1.9.8", ">= 1.3,  < 1.10"),
        ("< 2.0.0", "2.0.1", "< 3.0.0"),
        ("< 1.5.7", "1.9.8", "< 1.9.9"),
        ("<= 1.5", "1.9.8", "<= 1.9.8"),
        (">= 1.9", "1.5.7", ">= 1.5"),
        (">= 1.0, != 1.9.8", "1.9.8", None),
    ],
)
def test_a_constraint_keeps_its_form(text, target, moved):
    assert moved_constraint(text, parse_version(target)) == moved


def test_any_moved_constraint_allows_its_target_and_keeps_its_operators():
    draw = random.Random(12)
    for _ in range(2000):
        terms = []
        for _ in range(draw.randint(1, 3)):
            numbers = [str(draw.randint(0, 3)) for _ in range(draw.randint(1, 3))]
            terms.append(draw.choice(["", "= ", "~> ", ">=", "< ", "<= "]) + ".".join(numbers))
        text = ", ".join(terms)
        target = Version(*(draw.randint(0, 3) for _ in range(3)))
        before, after = parse_constraint(text), parse_constraint(moved_constraint(text, target))
        assert after.allows(target), text
        for old, new in zip(before.terms, after.terms, strict=True):
            assert new.operator == old.operator
            assert new == old or not old.allows(target)


RELEASES = [Version(1, minor, patch) for minor in range(5, 16) for patch in range(8)]


@pytest.mark.parametrize("first_bad", range(len(RELEASES)))
def test_the_search_finds_the_boundary_in_few_trials(first_bad):
    tried = set()

    def is_good(version):
        tried.add(version)
        return version < RELEASES[first_bad]

    assert newest_good(RELEASES, is_good) == (RELEASES[first_bad - 1] if first_bad else None)
    assert RELEASES[first_bad] in tried | {RELEASES[-1]}
    assert len(tried) <= (8 if RELEASES[first_bad].patch else 5)


def test_a_fault_that_a_patch_fixed_does_not_end_the_search():
    assert newest_good(RELEASES, lambda version: version.patch > 3 and version.minor < 14) == Version(1, 13, 7)


def plan_of(after, unknown=None, actions=("create",)):
    change = {"actions": actions, "after": after, "after_unknown": unknown}
    return Plan(json.dumps({"format_version": "1.2", "resource_changes": [{"address": "a.b", "change": change}]}))


@pytest.mark.parametrize(
    ("current", "candidate", "attributes"),
    [
        (plan_of({"x": 1}), plan_of({"x": 1.0, "added": None}), None),
        (plan_of({"x": 1}), plan_of({"x": True}), ("x",)),
        (plan_of({"x": 1}), plan_of({"x": "1"}), ("x",)),
        (plan_of({"x": {"secret key": None}}), plan_of({"x": {}}), ("x",)),
        (plan_of({"x": [1, 2], "y": 0}), plan_of({"x": [2, 1], "y": 0}), ("x",)),
        (plan_of({}, {"x": True}), plan_of({"x": [1]}), None),
        (plan_of({"x": 1}), plan_of({}, {"x": True}), ("x",)),
        (plan_of({"x": 1}, actions=["no-op"]), plan_of({"x": 2}, actions=["no-op"]), None),
        (plan_of({}, actions=["delete", "create"]), plan_of({}, actions=["create", "delete"]), ()),
    ],
)
def test_what_counts_as_a_difference(current, candidate, attributes):
    found = differences(differing_spots(current, candidate), current, candidate)
    assert [each.attributes for each in found] == ([] if attributes is None else [attributes])


ERROR = b"""
Error: Invalid value: got hunter2

  on main.tf line 3, in locals:
   3:   a = "in the source"
    | var.x is "in the values"

The argument "role_arn" is "Quoted Value", hunter2 or https://me:pw@host/?token=abc.
"""


def test_an_error_is_shown_without_its_values():
    def message(step):
        return failure_of(step, Completed(1, b"", ERROR), Secrets(lambda: ["hunter2"]), str).message

    assert message(Step.PLAN) == "Invalid value (main.tf:3)"
    assert message(Step.VALIDATE) == (
        'Invalid value: got ... (main.tf:3): The argument "role_arn" is "...", ... or https://host/?token=...'
    )


def settings_of(tmp_path, text, root="envs/prod"):
    (tmp_path / root).mkdir(parents=True, exist_ok=True)
    (tmp_path / ".tfwrap.toml").write_bytes(text.encode())
    return read_rehearsal_settings(World({}, str(tmp_path)), str(tmp_path / root))


def test_a_roots_own_settings_beat_a_pattern_and_that_beats_the_rest(tmp_path):
    text = (
        '\ufeff[Rehearsal]\r\ninit = ["-var=a=all"]\r\nplan = ["-var=a=all"]\r\nWorkspaces = "all"\r\n'
        '[Rehearsal."./envs/prod/"]\r\nplan = "-var \'a=own value\'"\r\n'
        '[Rehearsal."envs/*"]\r\ninit = [" -var=a=pattern "]\r\nplan = ["-var=a=pattern"]\r\n'
        '[Rehearsal."envs/dev"]\r\nworkspaces = ["dev"]\r\n'
    )
    settings = settings_of(tmp_path.resolve(), text)
    assert (settings.init, settings.plan, settings.workspaces) == (
        ("-var=a=pattern",),
        ("-var", "a=own value"),
        ("all",),
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("rehearsal = 1", "must be a table"),
        ("[rehearsal]\nplans = []", "plans is not a setting"),
        ("[rehearsal]\nplan = [1]", "must be a list of strings"),
        ("[rehearsal]\ntimeout = 0", "must be a number of seconds"),
        ("[rehearsal.envs.prod]\nplan = []", 'write its path in quotes, as in [rehearsal."envs/prod"]'),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, words):
    with pytest.raises(UsageError) as error:
        settings_of(tmp_path.resolve(), text)
    assert words in str(error.value)


def test_past_its_limit_a_stage_links_to_files(tmp_path, monkeypatch):
    monkeypatch.setattr(stage, "MOST_FILES", 5)
    project = tmp_path.resolve() / "project"
    (project / "deep").mkdir(parents=True)
    names = ["main.tf", *(f"deep/{index}" for index in range(10))]
    for name in names:
        (project / name).write_text(name)
    staged = stage.Stage(str(tmp_path.resolve() / "scratch" / "1"))
    staged.copy([str(project)])
    paths = [staged.path(str(project / name)) for name in names]
    for name, path in zip(names, paths, strict=True):
        with open(path) as file:
            assert file.read() == name
    assert not os.path.islink(paths[0])
    assert sum(map(os.path.islink, paths)) == 7


def test_no_damage_to_a_units_file_raises(tmp_path):
    text = (
        'locals {\n  a = local.b\n  b = "${local.a}/x"\n}\ninclude "r" {\n  path = find_in_parent_folders("r.hcl")\n}\n'
        'terraform {\n  source = "${dirname(local.b)}//m"\n}\ndependencies {\n  paths = ["../a", local.a]\n}\n'
        'remote_state {\n  backend = "local"\n  config = { path = "s" }\n}\nterraform_binary = "tofu"\n'
    )
    draw = random.Random(12)
    for _ in range(300):
        start = draw.randrange(len(text))
        damaged = text[:start] + draw.choice(["", "}", '"', "${", "\0", "\\u0000"]) + text[start + draw.randint(0, 9) :]
        (tmp_path / "terragrunt.hcl").write_text(damaged)
        unit = Unit(World({}, str(tmp_path)), str(tmp_path / "terragrunt.hcl"))
        assert unit.module_folder in (None, str(tmp_path))
        assert len(unit.dependencies) <= 2
        assert unit.local_state_path is None or isinstance(unit.local_state_path, str)
