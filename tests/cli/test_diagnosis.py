"""`explain`, `bisect` and `rules`."""

import json

import pytest

from tests import binaries
from tests.mirror import PLATFORM, stand_in, zipped

RULE = "import-for-each-single-resource"


@pytest.mark.parametrize("args", [["validate"], ["validate", "-no-color"], ["validate", "-json"], ["plan", "-json"]])
def test_explain_recognises_real_output_in_each_form(box, args):
    box.copy(f"{RULE}/bad")
    failure = box.run(binaries.real("1.10.0"), *args, status=1)
    answer = box.tfwrap("explain", input=failure.stdout + failure.stderr, cwd=box.root).stdout
    assert answer.startswith(f"{RULE}: ")
    assert "fixed in: Terraform 1.10.1" in answer


@pytest.mark.parametrize(
    ("rule", "cure"), [("sibling-provider", "Terraform 1.2.1"), ("provider-in-repeated-module", "no Terraform release")]
)
def test_explain_tells_apart_faults_that_share_their_words(box, rule, cure):
    box.copy(f"{rule}/bad", pin="1.2.0")
    answer = box.tfwrap(
        "explain", input="│ Error: Module is incompatible with count,\n│ for_each, and depends_on"
    ).stdout
    assert [line.partition(":")[0] for line in answer.splitlines() if not line.startswith(" ")] == [rule]
    assert f"fixed in: {cure}" in answer


@pytest.mark.parametrize("text", ["", "Error: No valid credential sources found", '{"diagnostic": 1}\n\udcff'])
def test_explain_says_when_it_knows_none(box, text):
    assert "knows no regression" in box.tfwrap("explain", input=text, status=1).stdout


def test_explain_does_not_blame_a_release_that_is_not_in_use(box):
    box.write({".terraform-version": "1.9.8"})
    answer = box.tfwrap("explain", input="Error: Use of import for_each in an invalid context", status=1).stdout
    assert "knows no regression of Terraform 1.9.8" in answer


def test_bisect_finds_the_first_bad_release_and_leaves_the_project_alone(box):
    box.have("1.7.5", "1.8.5", "1.9.8", "1.10.0")
    box.copy(f"{RULE}/bad")
    box.write({"call.tf": 'module "m" {\n  source = "../shared"\n}\n', "../shared/main.tf": ""})
    before = sorted(box.project.parent.rglob("*"))
    args = ["--good", "1.7.5", "--bad", "1.10.0", "--", "validate"]
    output = box.tfwrap("bisect", *args, env={"TFWRAP_OFFLINE": "1"}).stdout
    assert output.startswith("first bad release: Terraform 1.10.0 (last good: 1.9.8)")
    assert f"this looks like {RULE}" in output
    assert sorted(box.project.parent.rglob("*")) == before


def test_bisect_repeats_trials_for_a_flaky_fault(box):
    flaky = f'[ "$1" = init ] && exit\necho >> {box.root}/runs\n[ $(($(grep -c "" {box.root}/runs) % 4)) != 0 ]\n'
    for patch in range(8):
        script = stand_in(f"1.9.{patch}") + (flaky.encode() if patch >= 3 else b"")
        box.mirror.add(f"1.9.{patch}", {f"{PLATFORM}.zip": zipped({"terraform": script})})
    box.write({"main.tf": ""})
    assert "1.9.3 (last good: 1.9.2)" in box.tfwrap("bisect", "--good", "1.9.0", "--bad", "1.9.7", "--", "plan").stdout
    assert (
        "did not fail on 1.9.2"
        in box.tfwrap("bisect", "--good", "1.9.0", "--bad", "1.9.2", "--", "plan", status=1).stderr
    )


@pytest.mark.parametrize(
    "line",
    [
        "apply",
        "destroy",
        "test",
        "refresh",
        "state rm a.b",
        "taint a.b",
        "init -force-copy",
        "workspace new x",
        "future",
    ],
)
def test_bisect_refuses_commands_that_change_things(box, line):
    stderr = box.tfwrap("bisect", "--good", "1.5.7", "--bad", "1.9.8", "--", *line.split(), status=2).stderr
    assert "changes no infrastructure or state" in stderr


def test_rules(box):
    assert "range: read from source" in box.tfwrap("rules", "sibling-provider").stdout
    assert "did you mean sibling-provider" in box.tfwrap("rules", "sibling-provder", status=2).stderr
    assert RULE in [rule["id"] for rule in json.loads(box.tfwrap("rules", "--version", "1.10.0", "--json").stdout)]
    assert RULE not in box.tfwrap("rules", "--version", "1.10.1").stdout
    assert "moved-block" in box.tfwrap("rules", "--gates").stdout
