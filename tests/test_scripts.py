import runpy

from tests import binaries
from tests.rules.fixtures import catalogue
from tfwrap.base.tools import TERRAFORM
from tfwrap.base.versions import Version

SCRIPTS = binaries.CHECKOUT / "scripts"


def test_verify_rules_fails_where_a_rule_and_a_binary_disagree():
    script = runpy.run_path(str(SCRIPTS / "verify-rules"))
    rule = next(rule for rule in catalogue().rules if rule.id == "splat-on-for-each")
    on = TERRAFORM, Version(1, 9, 8), binaries.real("1.9.8")
    assert script["judge_rule"](rule, *on) == (True, [])
    (complaint,) = script["judge_rule"](rule._replace(affected={"terraform": ["< 1.9"]}), *on)[1]
    assert complaint.startswith("bad/ shows the symptom")
    too_eager = rule._replace(commands=["validate", "plan"])
    assert script["other_commands"](too_eager, *on)[1] == ["the engine stops `terraform validate`, but it succeeds"]


def test_the_rule_reference_is_current():
    lines = runpy.run_path(str(SCRIPTS / "rule-reference"))["reference"]()
    assert (binaries.CHECKOUT / "docs/rule-reference.md").read_text() == "\n".join(lines) + "\n", (
        "run scripts/rule-reference"
    )
