import runpy
import subprocess

from tests import binaries
from tests.rules.fixtures import catalogue, write_files
from tfwrap.base.tools import TERRAFORM
from tfwrap.base.versions import Version

SCRIPTS = binaries.CHECKOUT / "scripts"
CHANGELOG = """\
## 1.15.1 (May 1, 2026)

BUG FIXES:

* Something new is mended,
  over two lines ([#99999](https://example.com/99999))
* Something already weighed ([#{weighed}](https://example.com))

## 1.15.0 (April 1, 2026)

NEW FEATURES:

* Not a fix ([#88888](https://example.com))
"""


def test_verify_rules_fails_where_a_rule_and_a_binary_disagree():
    script = runpy.run_path(str(SCRIPTS / "verify-rules"))
    rule = next(rule for rule in catalogue().rules if rule.id == "splat-on-for-each")
    on = TERRAFORM, Version(1, 9, 8), binaries.real("1.9.8")
    assert script["judge_rule"](rule, *on) == (True, [])
    (complaint,) = script["judge_rule"](rule._replace(affected={"terraform": ["< 1.9"]}), *on)[1]
    assert complaint.startswith("bad/ shows the symptom")
    too_eager = rule._replace(commands=["validate", "plan"])
    assert script["other_commands"](too_eager, *on)[1] == ["the engine stops `terraform validate`, but it succeeds"]


def test_unweighed_lists_only_the_fixes_that_have_no_verdict(tmp_path):
    rows = (binaries.CHECKOUT / "rules/weighed/terraform-1.8-on.tsv").read_text().splitlines()
    weighed = next(row.split("\t")[1] for row in rows if row.startswith("1.15.1\t3"))
    write_files(tmp_path, {"CHANGELOG.md": CHANGELOG.format(weighed=weighed)})
    commit = "git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm."
    subprocess.run(["sh", "-ec", f"{commit}; git tag v1.15.0; git tag v1.15.1"], cwd=tmp_path, check=True)
    done = subprocess.run([SCRIPTS / "unweighed", "terraform", tmp_path], capture_output=True, text=True)
    assert (done.returncode, [line.split("\t")[:2] for line in done.stdout.splitlines()]) == (1, [["1.15.1", "99999"]])


def test_the_rule_reference_is_current():
    lines = runpy.run_path(str(SCRIPTS / "rule-reference"))["reference"]()
    assert (binaries.CHECKOUT / "docs/rule-reference.md").read_text() == "\n".join(lines) + "\n", (
        "run scripts/rule-reference"
    )
