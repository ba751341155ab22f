"""Holds the fix of a rule about a provider to the real provider. The rule's ok/ is what the fix makes of its bad/."""

import re
import shutil
import tomllib
from typing import NamedTuple

from tests.support.provider_builds import edge_versions, first_and_last_of_each_stretch, install, obtainable, subject_of
from tests.support.provider_fixtures import run_all, select, working_copy
from tests.support.rule_fixtures import RULES
from tests.support.rule_runs import as_array
from tfwrap.base.versions import parse_version, within

NO_CHANGE = "No changes"


class FixVerdict(NamedTuple):
    validated: list  # the versions that accept ok/
    planned: list  # those that plan what the rule expects, on the objects that bad/ made
    complaints: list[str]


def fix_versions(rule):
    """The versions at the edges of those that the fix is for, and at the rule's own edges among them."""
    source, _ = subject_of(rule)
    ranges = rule.fix["providers"][source]
    edges = {*first_and_last_of_each_stretch(obtainable(source), ranges), *edge_versions(rule)}
    return sorted(version for version in edges if within(version, ranges))


def _by_maker(rule):
    """{the version that applies bad/: the versions that then plan ok/}. An affected one follows the last before it."""
    _, ranges = subject_of(rule)
    last_before = next(version for version in edge_versions(rule) if not within(version, ranges))
    groups = {}
    for version in fix_versions(rule):
        groups.setdefault(last_before if within(version, ranges) else version, []).append(version)
    return groups


def judge_fix(rule, folders):
    source, _ = subject_of(rule)
    verdict = FixVerdict([], [], [])
    for maker, versions in _by_maker(rule).items():
        with working_copy(rule, "bad") as (work, binary, env):
            if "fixed_plan" in rule.fixture:
                select(work, source, maker, install(source, maker, folders))
                (made,) = run_all(["terraform apply -auto-approve"], binary, work, env)
                if made.failed():
                    verdict.complaints.append(f"{maker}: bad/ cannot be applied: {made.output[-700:]}")
                    continue
            shutil.copytree(RULES / rule.id / "ok", work, dirs_exist_ok=True)
            for version in versions:
                select(work, source, version, install(source, version, folders))
                command = "terraform plan" if "fixed_plan" in rule.fixture else "terraform validate"
                (step,) = run_all([command], binary, work, env)
                _weigh(rule, version, step, verdict)
    return verdict


def _weigh(rule, version, step, verdict):
    """Before the rule affects a version, the old form works there, so the new one must plan no change at all."""
    _, ranges = subject_of(rule)
    expected = rule.fixture.get("fixed_plan", "") if within(version, ranges) else NO_CHANGE
    if step.failed() or re.search(rule.symptom, step.output) or not re.search(expected, step.output):
        verdict.complaints.append(f"{version}: after the fix, `{step.text}` printed: {step.output[-1500:]}")
    else:
        (verdict.planned if "fixed_plan" in rule.fixture else verdict.validated).append(version)


def as_toml(verdict):
    lists = {"validated": verdict.validated, "planned": verdict.planned}
    return "\n[fix]\n" + "".join(f"{key} = {as_array(sorted(each))}\n" for key, each in lists.items() if each)


def recorded_fix_runs(rule):
    """{"validated" or "planned": the versions on which the result of the fix passed that}"""
    table = tomllib.loads((RULES / rule.id / "runs.toml").read_text()).get("fix", {})
    return {key: [parse_version(number) for number in numbers] for key, numbers in table.items()}
