"""The verdicts in rules/weighed/, and the two scripts that list what has none."""

import json
import re
import subprocess
import sys

import pytest

from scripts.comparing import cases
from scripts.comparing.outcomes import CRASH, ERROR, Runner
from tests.support import binaries
from tests.support.files import write_files
from tests.support.rule_fixtures import RULES, catalogue
from tfwrap.base.versions import parse_version

LEDGERS = sorted(RULES.glob("weighed/*/*.tsv"))
OF_PROVIDERS = ("providers", "upgrade-guides")
MUCH_REPORTED = 3
CHANGELOG = """\
## 1.15.1 (May 1, 2026)

BUG FIXES:

* Weighed already ([#{weighed}](https://example.com/{weighed}))
* Not weighed ([#99999](https://example.com/99999))

## 1.15.0 (April 1, 2026)

NEW FEATURES:

* Not a fix, and needs no verdict

UPGRADE NOTES:

* Something is
  removed

SECURITY ADVISORIES:

* Something leaked
"""


def rows(ledger):
    return [row.split("\t") for row in ledger.read_text().splitlines()]


def documented_reasons():
    page = (binaries.CHECKOUT / "docs/catalogue.md").read_text()
    table = page.partition("### Verdicts")[2].partition("\n#")[0]
    return set(re.findall(r"^\| `([\w-]+)` \|", table, re.M))


def script(name, *args):
    command = [sys.executable, binaries.CHECKOUT / "scripts" / name, *args]
    return subprocess.run(command, capture_output=True, text=True)


def repository(folder, files, *tags):
    write_files(folder, files)
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    for args in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm."], *(["tag", tag] for tag in tags)):
        subprocess.run(["git", *args], cwd=folder, check=True)
    return folder


def test_each_ledger_exists_for_both_tools():
    found = {(ledger.parent.name, ledger.stem) for ledger in LEDGERS if ledger.parent.name not in OF_PROVIDERS}
    kinds = ("fixes", "upgrade-notes", "advisories", "differences")
    assert found == {(kind, tool) for kind in kinds for tool in ("terraform", "opentofu")}


@pytest.mark.parametrize("ledger", LEDGERS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_every_verdict_is_a_documented_reason_or_names_rules(ledger):
    ids = {rule.id for rule in (*catalogue().all_rules, *catalogue().gates)}
    for release, key, verdict in rows(ledger):
        assert parse_version(release), key
        assert verdict in documented_reasons() or ids.issuperset(verdict.split(",")), (release, key, verdict)


def test_each_provider_has_a_ledger_that_names_all_of_its_rules():
    for source in catalogue().providers:
        ledgers = [ledger for ledger in LEDGERS if ledger.stem == source.partition("/")[2]]
        verdicts = [verdict for ledger in ledgers for _, _, verdict in rows(ledger)]
        assert "providers" in [ledger.parent.name for ledger in ledgers]
        named = {name for verdict in verdicts for name in verdict.split(",")} - documented_reasons()
        assert named == {rule.id for rule in catalogue().dependency_rules if source in rule.providers}


def test_the_faults_that_projects_work_round_are_ranked_and_have_rules():
    counts, rule_ids, _ = zip(*rows(RULES / "weighed/pins.tsv"), strict=True)
    assert list(counts) == sorted(counts, key=int, reverse=True)
    assert set(rule_ids) <= {rule.id for rule in catalogue().dependency_rules}


def test_unweighed_lists_a_providers_fixes_that_have_no_verdict(tmp_path):
    changelog = CHANGELOG.format(weighed=737).replace("1.15.1", "4.2.1") + "\n## 2.0.0 (old)\n\nBUG FIXES:\n\n* Old\n"
    done = script("unweighed", "tls", repository(tmp_path, {"CHANGELOG.md": changelog}))
    assert [line.split("\t")[:3] for line in done.stdout.splitlines()] == [["providers", "4.2.1", "99999"]]


def test_the_reports_are_ranked_and_each_much_reported_fix_has_a_rule():
    verdicts = {}
    for ledger in RULES.glob("weighed/fixes/*.tsv"):
        for release, key, verdict in rows(ledger):
            verdicts[ledger.stem, release, key] = verdict
    counts = []
    for count, tool, releases, key, _, threads in rows(RULES / "weighed/reports.tsv"):
        counts.append(int(count))
        assert int(count) == len(set(re.findall(r"[\w.-]+/[\w.-]+#\d+", threads))), key
        for release in releases.split():
            has_a_rule = verdicts[tool, release, key] not in documented_reasons()
            assert has_a_rule or int(count) < MUCH_REPORTED, (tool, release, key)
    assert counts == sorted(counts, reverse=True)
    assert counts[0] >= MUCH_REPORTED


def test_unweighed_lists_only_what_has_no_verdict(tmp_path):
    weighed = next(key for release, key, _ in rows(RULES / "weighed/fixes/terraform.tsv") if release == "1.15.1")
    guide = "# Upgrading\n\n## A new default\n\nText.\n\n```\n## not a heading\n```\n"
    files = {"CHANGELOG.md": CHANGELOG.format(weighed=weighed), "website/upgrade-guides/1-15.html.markdown": guide}
    clone = repository(tmp_path / "clone", files, "v1.15.0", "v1.15.1")
    record = {"id": "GO-2099-0001", "summary": "A fault", "name": "github.com/hashicorp/terraform", "fixed": "1.15.1"}
    database = repository(tmp_path / "vulndb", {"data/osv/GO-2099-0001.json": json.dumps(record)})
    done = script("unweighed", "terraform", clone, "--vulndb", database)
    listed = [line.split("\t") for line in done.stdout.splitlines()]
    assert done.returncode == 1
    assert [(ledger, release, text.partition(" ([")[0]) for ledger, release, _, text in listed] == [
        ("upgrade-notes", "1.15.0", "Something is removed"),
        ("advisories", "1.15.0", "Something leaked"),
        ("fixes", "1.15.1", "Not weighed"),
        ("upgrade-notes", "1.15.0", "A new default: Text."),
        ("advisories", "1.15.1", "A fault"),
    ]


def test_unweighed_reads_a_release_candidate_in_place_of_its_release(tmp_path):
    changelog = "## 1.99.0-rc2 (May 1, 2030)\n\nBUG FIXES:\n\n* Not weighed (#99999)\n"
    clone = repository(tmp_path, {"CHANGELOG.md": changelog}, "v1.99.0-rc2")
    assert script("unweighed", "terraform", clone).stdout == "fixes\t1.99.0\t99999\tNot weighed (#99999)\n"


def test_comparing_finds_the_yaml_change_and_knows_its_verdict():
    binaries.real("1.9.8"), binaries.real("1.10.0")
    args = ["terraform-1.9.8", "terraform-1.10.0", "--family", "yamldecode", "--examples", "99"]
    everything = script("compare-releases", *args, "--all")
    assert "terraform\t1.9.8\t1.10.0\tyamldecode:changed" in everything.stdout
    assert 'yamldecode("a: 10_000"):  { "a" = 10000 }  ->  { "a" = "10_000" }' in everything.stdout
    unweighed = script("compare-releases", *args)
    assert (unweighed.returncode, unweighed.stdout) == (0, "")


def test_each_case_in_a_batch_gets_its_own_outcome(tmp_path):
    runner = Runner(binaries.real("1.3.9"), tmp_path, binaries.environment(tmp_path))
    expressions = [cases.Case("", text) for text in ("toset([2, 1])", "[][0]", "upper(var.secret)")]
    assert runner.expressions(expressions) == ["toset([ 1, 2, ])", ERROR, "(sensitive)"]
    variable = 'variable "NAME" {{\n  type = {}\n  default = {}\n}}\noutput "NAME" {{\n  value = var.NAME\n}}\n'
    defaults = [("string", "1"), ("number", '"a"'), ('object({ b = optional(string, "z") })', "[null]")]
    configurations = [cases.Case("", variable.format(*pair)) for pair in defaults]
    assert runner.configurations(configurations) == ['"1"', ERROR, CRASH]


def test_a_new_function_leaves_the_cases_of_the_others_as_they_were():
    two_strings = {"parameters": [{"type": "string"}, {"type": "string"}]}
    before = cases.expressions({"trim": two_strings}, seed=1, each=20)
    after = cases.expressions({"added": two_strings, "trim": two_strings}, seed=1, each=20)
    assert set(before) < set(after)
    assert before != cases.expressions({"trim": two_strings}, seed=2, each=20)
