"""The reports, from plain values."""

import json

from tfwrap.base.tools import TERRAFORM
from tfwrap.base.versions import Version
from tfwrap.project.evidence import Basis, Coverage, Evidence
from tfwrap.project.findings import Location, Reported, Suggestion
from tfwrap.report import check, github, sarif, table, text
from tfwrap.report import json as json_report
from tfwrap.workflows.check.run import RootReport

HOSTILE = "a\n::error::x \x1b[31m [link](1) {0}, %0A"
PLACE = Location("main.tf", 12, 3, "  count = 1", 2, "here")
FINDING = Reported("some-rule", "error", "it breaks", "Terraform 1.2.0", PLACE, clean_releases=("1.2.1", "1.1.9"))
EVIDENCE = Evidence(Basis.RULES, Coverage(TERRAFORM, Version(1, 2, 0), Version(1, 2, 9)), ("module.a",))


def report(*findings, **fields):
    return RootReport("live", "terraform", "1.2.0", "pin:1", findings=findings, evidence=EVIDENCE)._replace(**fields)


def test_a_finding_shows_its_place_and_every_way_out():
    fixable = FINDING._replace(fix=Suggestion("Remove it", ()))
    assert text.render([fixable, FINDING._replace(location=PLACE._replace(line=20))], colour=False).splitlines() == [
        "error[some-rule]: it breaks",
        "  --> main.tf:12:3",
        "12 |   count = 1",
        "   |   ^ here",
        "   = also at: main.tf:20:3",
        "   = release: Terraform 1.2.0",
        "   = help: no rule stops this configuration on Terraform 1.2.1 or 1.1.9",
        "   = fix: Remove it. `tfwrap fix` does that, in 1 of the 2 places.",
        "   = waive: `# tfwrap:ignore some-rule` on the block, or TFWRAP_IGNORE=some-rule",
        "",
    ]


def test_a_finding_in_a_shared_file_is_shown_and_counted_once():
    rendered = check.render([report(FINDING), report(FINDING, directory="other")], colour=False, quiet=False)
    assert rendered.count("error[some-rule]") == 1
    assert "  1 finding in shared files, shown above\n" in rendered
    assert rendered.endswith("2 roots: 2 blocked, by the rules alone; 1 error; 2 not fully read\n")


def test_every_format_gives_the_evidence_with_the_verdict():
    assert "not read: module.a" in check.render([report()], colour=False, quiet=False)
    (in_json,) = json.loads(json_report.render([report()]))["roots"]
    (in_sarif,) = json.loads(sarif.render([report()]))["runs"][0]["properties"]["roots"]
    for root in (in_json, in_sarif):
        assert (root["verdict"], root["evidence"]["unread_modules"]) == ("ready", ["module.a"])


def test_a_projects_text_stays_text():
    hostile = report(FINDING._replace(message=HOSTILE, location=PLACE._replace(file=HOSTILE)), directory=HOSTILE)
    assert "\x1b" not in check.render([hostile], colour=False, quiet=False)
    assert "\n::" not in check.render([hostile], colour=False, quiet=False)
    (annotation,) = github.render([hostile]).splitlines()
    assert annotation.partition("::error ")[2].split("::")[0].count(",") == 3
    message = json.loads(sarif.render([hostile]))["runs"][0]["results"][0]["message"]["text"]
    assert r"\[link\](1) {{0}}" in message


def test_a_table_is_wrapped_only_to_a_width_and_loses_no_word():
    rows = [("root", "reason"), ("a", "one two three four five six seven eight")]
    assert table.plain(rows).splitlines()[1] == "a     one two three four five six seven eight"
    wrapped = table.plain(rows, 24)
    assert max(map(len, wrapped.splitlines())) <= 24
    assert wrapped.split() == table.plain(rows).split()
