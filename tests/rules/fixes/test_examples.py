"""Every built-in fix: its exact result, and the proof on real binaries.

In an example, `before` plans on the release `old`. Fixed for `new`, it is `after`, which plans the same there.

- `nearest` stands in for a `new` that the test tools lack, and an `old` that they lack is left out. To run those too,
  name a folder of more binaries in TFWRAP_TEST_BINARIES.
- With no `old`, no release runs `before`, and `outputs` says what was meant.
- With `backend`, `before` and `after` hold only the lines inside an S3 backend's settings.
"""

import textwrap
import tomllib
from pathlib import Path

import pytest

from tests.rules.fixes.running import Project, binary_of, fix, fixed_text, formatted
from tests.support import binaries
from tests.support.files import write_files
from tests.support.rule_fixtures import RULES, catalogue, gate_examples
from tests.support.servers import serving
from tfwrap.rules.lower_bound import TOO_LOW
from tfwrap.rules.schema import check_fix

EXAMPLES = {path.parent.name: tomllib.loads(path.read_text()) for path in sorted(RULES.glob("*/fix-example.toml"))}
EXAMPLES |= {name: example["fix"] for name, example in gate_examples().items() if "fix" in example}
EXAMPLES[TOO_LOW.id] = tomllib.loads(Path(__file__).with_name(f"{TOO_LOW.id}.toml").read_text())
WITH_FIXES = {rule.id: rule for rule in (*catalogue().rules, *catalogue().gates) if rule.fix}
S3 = 'bucket = "example"\nkey    = "app"\nregion = "us-east-1"\n\n'
OUTPUT = 'output "stored" { value = "in S3" }\n'
READER = 'data "terraform_remote_state" "a" {{\n  backend = "s3"\n  config = {{\n{}  }}\n}}\n'
READER += 'output "o" {{ value = data.terraform_remote_state.a.outputs }}\n'
CONTAINERS = ("block", "file", "remote state")
CASES = [
    (name, place) for name, example in EXAMPLES.items() for place in (CONTAINERS if "backend" in example else [""])
]


def files_of(example, side, container):
    """The file that the fix changes comes first."""
    text = example[side]
    inside = textwrap.indent(S3 + text, "    ")
    files = {
        "": {example.get("name", "main.tf"): text},
        "block": {"main.tf": f'terraform {{\n  backend "s3" {{\n{inside}  }}\n}}\n{OUTPUT}'},
        "file": {"prod.s3.tfbackend": S3 + text, "main.tf": f'terraform {{\n  backend "s3" {{}}\n}}\n{OUTPUT}'},
        "remote state": {"main.tf": READER.format(inside)},
    }[container]
    return files | example.get("files", {})


def test_every_fix_is_well_formed_and_has_an_example():
    assert len(WITH_FIXES) >= 25
    assert EXAMPLES.keys() == {*WITH_FIXES, TOO_LOW.id}
    for rule in WITH_FIXES.values():
        check_fix(rule.fix, rule.id)


@pytest.mark.parametrize(("name", "container"), CASES)
def test_the_result_is_exact_keeps_how_the_file_was_saved_and_needs_no_second_run(tmp_path, name, container):
    example = EXAMPLES[name]
    files = files_of(example, "before", container)
    path = next(iter(files))
    before, after = files[path], files_of(example, "after", container)[path]
    outcome = fix(tmp_path, files, example["new"])
    (root,) = outcome.roots
    assert (root.error, root.unfixed, root.blockers) == ("", [], [])
    assert [change.after.decode() for change in outcome.changes] == [after]
    assert name in {each.rule for each in root.applied} or "same_as" in written_fix(name)
    assert fixed_text(tmp_path, after, example["new"], path) == after
    for save in (lambda text: "\ufeff" + text.replace("\n", "\r\n"), lambda text: text.rstrip("\n")):
        assert fixed_text(tmp_path, save(before), example["new"], path).rstrip("\n") == save(after).rstrip("\n")
    assert formatted(after) == after


def written_fix(name):
    path = RULES / name / "rule.toml"
    table = (
        tomllib.loads(path.read_text()) if path.exists() else tomllib.loads((RULES / "gates.toml").read_text())[name]
    )
    return table["fix"]


@pytest.mark.parametrize(("name", "container"), CASES)
def test_the_fixed_files_plan_on_the_new_release_what_the_originals_planned_on_the_old(tmp_path, name, container):
    example = EXAMPLES[name]
    old = binary_of(example["old"]) if "old" in example else None
    new = binary_of(example["new"]) or binaries.real(example.get("nearest", example["new"]))
    flags = ["-backend-config=prod.s3.tfbackend"] if container == "file" else []
    command = ["test"] if "tftest" in example.get("name", "") else ["plan"]
    with serving(["aws"] if container else example.get("servers", []), tmp_path) as served:
        project = Project(tmp_path / "project", served)
        if container:
            write_files(project.folder, files_of(example, "before", "block"))
            project.must_run(old, "init")
            project.must_run(old, "apply", "-auto-approve")
        write_files(project.folder, files_of(example, "before", container))
        expected = project.plan(old, flags) if old else None
        rule = WITH_FIXES.get(name)
        if rule and rule.severity == "error" and binary_of(example["new"]):
            assert project.fails(new, flags, command), "the original needed no fix"
        write_files(project.folder, files_of(example, "after", container))
        changes, outputs = project.plan(new, flags)
        if container:
            assert b"in S3" in project.must_run(new, "show", "-json", "saved")
        if command != ["plan"]:
            project.must_run(new, *command)
    if expected:
        assert (changes, outputs) == expected
    elif "outputs" in example:
        assert outputs == example["outputs"]
