"""Every built-in fix for a provider. Its rule's bad/ is the example, and ok/ is the exact result."""

import json
import random
import re

import pytest

from tests.rules.fixes.providers import AWS, HELM, NEWEST, WITH_FIXES, attempted, diagnostics, example, fixed
from tests.rules.fixes.running import formatted
from tests.rules.fixes.test_layouts import SEEDS, laid_out_anew, meaning
from tests.support.files import write_files
from tests.support.provider_builds import subject_of
from tests.support.provider_fix_trials import NO_CHANGE, fix_versions, recorded_fix_runs
from tfwrap.base.versions import parse_version, within
from tfwrap.workflows.explain.run import flatten

each_rule = pytest.mark.parametrize("rule", WITH_FIXES, ids=lambda rule: rule.id)


def tokens(text):
    """Without `compact`, which a fix adds wherever it does not recognise a value as never null."""
    return [token for token in meaning(text) if token != "compact"]


def newest_affected(rule):
    return {subject_of(rule)[0]: fix_versions(rule)[-1]}


@each_rule
def test_the_result_is_exact_keeps_how_the_file_was_saved_and_needs_no_second_run(tmp_path, rule):
    before, after = example(rule, "bad"), example(rule, "ok")
    versions = newest_affected(rule)
    assert fixed(tmp_path, before, versions) == after != before
    assert fixed(tmp_path, after, versions) == after
    for save in (lambda text: "\ufeff" + text.replace("\n", "\r\n"), lambda text: text.rstrip("\n")):
        assert fixed(tmp_path, save(before), versions) == save(after)
    assert formatted(after) == after


@each_rule
def test_a_fix_gives_the_same_code_however_its_input_is_laid_out_or_says_that_it_left_it(tmp_path, rule):
    for seed in SEEDS:
        text = laid_out_anew(example(rule, "bad"), random.Random(f"{rule.id} {seed}"))
        files, reasons = attempted(tmp_path, {"main.tf": text}, newest_affected(rule))
        result = files["main.tf"]
        formatted(result)
        assert tokens(result) == tokens(example(rule, "ok")) or reasons, f"{text}\nbecame\n{result}"


@each_rule
def test_the_result_was_run_at_each_edge_of_the_versions_that_it_is_written_for(rule):
    _, ranges = subject_of(rule)
    assert recorded_fix_runs(rule) == {"planned" if "fixed_plan" in rule.fixture else "validated": fix_versions(rule)}
    if not all(within(version, ranges) for version in fix_versions(rule)):
        assert rule.fixture["fixed_plan"] == NO_CHANGE, "code that works is rewritten only if its plan stays empty"


@pytest.mark.parametrize("source", [AWS, HELM])
def test_the_newest_provider_shows_every_fault_and_accepts_every_result(tmp_path, source):
    """Each example is a module of one root, as one `validate` of the aws provider takes seconds."""
    newest = parse_version(NEWEST[source])
    rules = [rule for rule in WITH_FIXES if within(newest, rule.providers.get(source, ()))]
    rules = [rule for rule in rules if rule.fixture["steps"] == ["terraform validate"]]
    files = {}
    for rule in rules:
        for variant in ("bad", "ok"):
            name = f"{variant}-{rule.id}"
            files[f"{name}.tf"] = f'module "{name}" {{ source = "./{name}" }}\n'
            files[f"{name}/main.tf"] = example(rule, variant)
    printed = {}
    for found in diagnostics(write_files(tmp_path, files), source, newest):
        name = found.get("range", {}).get("filename", "").partition("/")[0]
        assert found["severity"] == "warning" or name.startswith("bad-"), found
        printed[name] = printed.get(name, "") + flatten(json.dumps({"diagnostic": found}))
    shown = {name for name, text in printed.items() for rule in rules if _shows(rule, name, text)}
    assert shown == {f"bad-{rule.id}" for rule in rules}


def _shows(rule, module, text):
    return module.partition("-")[2] == rule.id and re.search(rule.symptom, text)
