"""[[accept]] entries, from the report that gives them to the command that they let through."""

import json
import re
import textwrap

import pexpect
import pytest

from tests.support.bumping import commit, rehearse
from tests.support.registries import Repository
from tests.support.upgrading import apply, only_have

MODULE = """\
resource "terraform_data" "flag" {{ input = {flag} }}
resource "terraform_data" "name" {{ input = "{name}" }}
resource "terraform_data" "secret" {{ input = sensitive("{name}-hunter2") }}
output "version" {{ value = "{tag}" }}
"""


@pytest.fixture
def call(box):
    """From 1.2.0 a flag is set, and from 1.5.0 the names change too."""
    only_have(box, "1.9.8")
    module = Repository(box.root / "module")
    for minor in range(7):
        text = MODULE.format(flag=str(minor >= 2).lower(), name="new" if minor >= 5 else "old", tag=minor)
        module.commit({"main.tf": text}, f"v1.{minor}.0")
    text = f'module "m" {{ source = "{module.source}?ref=v1.0.0" }}\n'
    box.write({"main.tf": text, ".terraform-version": "1.9.8"})
    apply(box, "1.9.8")
    commit(box)
    return text


def entries_in(report):
    return [textwrap.dedent(each) for each in re.findall(r" *\[\[accept\]\]\n(?:.*\n)*? *reason = .*\n", report)]


def reached(box, *args):
    (result,) = json.loads(box.tfwrap("upgrade", "--modules", "--dry-run", "--format", "json", *args).stdout)[
        "dependencies"
    ]
    return result["to"]


def test_a_pasted_entry_accepts_its_own_difference_and_no_other(box, call):
    box.write({"main.tf": call.replace("v1.0.0", "v1.6.0")})
    report = box.tfwrap("rehearse", "--no-blame", status=1).stdout
    assert report.splitlines()[:3] == [
        "module.m v1.0.0 to v1.6.0: differs",
        "Why: module.m v1.6.0 would change module.m.terraform_data.flag (input), and 2 more objects differ",
        "Next: add `--fix` to work out the edits, or review the differences below and accept those that you want",
    ]
    flag, *others = entries_in(report)
    box.write({".tfwrap.toml": flag})
    (root,) = rehearse(box, status=1)
    assert [each["address"] for each in root["rehearsals"][0]["accepted"]] == ["module.m.terraform_data.flag"]
    assert root["moves"][0]["newest_agreeing"] == "1.4.0"
    box.write({".tfwrap.toml": "".join([flag, *others])})
    assert box.tfwrap("rehearse").stdout.startswith("module.m v1.0.0 to v1.6.0: agrees (3 differences accepted)\n")


def test_an_upgrade_goes_as_far_as_an_entry_holds_and_bisect_passes_over_it(box, call):
    report = box.tfwrap("upgrade", "--modules", "--dry-run").stdout
    assert report.startswith("would move module.m 1.0.0 to 1.1.0")
    flag = re.sub(r'up_to = ".*"', 'up_to = "1.3.0"', entries_in(report)[0])
    box.write({".tfwrap.toml": flag})
    assert reached(box) == "1.3.0"
    assert (
        "the [[accept]] entry at .tfwrap.toml:1 holds only up to 1.3.0"
        in box.tfwrap("upgrade", "--modules", "--dry-run").stdout
    )
    box.write({".tfwrap.toml": flag.replace("1.3.0", "1.6.0")})
    said = box.tfwrap("bisect", "--module", "m", "--good", "1.0.0", "--bad", "1.6.0", "--compare-plans").stdout
    assert "1.5.0 (last good: 1.4.0)" in said
    box.write({".tfwrap.toml": flag.replace('"module.m"', '"terraform"')})
    assert reached(box) == "1.1.0"


def test_a_mistake_in_an_entry_is_an_error_that_names_it(box, call):
    entry = '[[accept]]\nmove = "m"\nup_to = "latest"\naddress = "a.b"\naction = "create"\nreason = "ours"\n'
    box.write({".tfwrap.toml": entry})
    assert (
        ".tfwrap.toml:1: the [[accept]] entry for a.b needs a version"
        in box.tfwrap("upgrade", "--modules", status=1).stderr
    )
    box.write({".tfwrap.toml": entry.replace("create", "update"), "main.tf": call.replace("v1.0.0", "v1.1.0")})
    assert ".tfwrap.toml:1: [[accept]] entry 1 (for a.b) has an action" in box.tfwrap("rehearse", status=2).stderr


def test_values_show_on_a_terminal_or_when_asked_for_and_a_secret_never_does(box, call):
    box.write({"main.tf": call.replace("v1.0.0", "v1.6.0")})
    summary = box.root / "summary"
    for format_ in ("text", "markdown", "json", "github"):
        for flags in ([], ["--values"]):
            words = ["rehearse", "--no-blame", "--format", format_, *flags]
            said = box.tfwrap(*words, status=1, env={"GITHUB_STEP_SUMMARY": summary}).stdout
            assert ("true" in said, '"old' in said.replace("\\", ""), "hunter2" in said) == (
                True,
                bool(flags),
                False,
            ), words
    assert "hunter2" not in summary.read_text()
    shown = pexpect.run(
        "tfwrap rehearse --no-blame", cwd=box.project, env=box.environment(), timeout=120, encoding="utf-8"
    )
    assert 'input: "old" -> "new"' in shown and "hunter2" not in shown


def test_the_report_gives_the_lines_that_declare_a_root_stateless(box):
    only_have(box, "1.9.8", "1.15.5")
    box.write({"app/main.tf": 'resource "terraform_data" "a" {}\n', ".terraform-version": "1.9.8", ".tfwrap.toml": ""})
    report = box.tfwrap("upgrade", "app", "--fail-if-held", status=3).stdout
    lines = report.partition("add this to .tfwrap.toml:\n")[2].splitlines()[:2]
    box.write({".tfwrap.toml": textwrap.dedent("\n".join(lines))})
    assert box.tfwrap("upgrade", "app").stdout.startswith("app: moved Terraform 1.9.8 to 1.15.5")
