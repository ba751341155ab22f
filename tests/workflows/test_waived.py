"""What `check` says about waivers, and about what it did not read."""

import json

import pytest

EXEC = 'resource "terraform_data" "a" {\n  provisioner "local-exec" {\n    command = "touch ran"\n  }\n}\n'
COUNT = 'provider "null" {\n  count = 1\n}\n'


@pytest.fixture
def box(box):
    box.have("1.9.6", "1.9.8")
    box.write({".terraform-version": "1.9.8", "main.tf": EXEC})
    return box


@pytest.mark.parametrize(
    ("files", "env", "where"),
    [
        ({"main.tf": f"\n# tfwrap:ignore provider-count as we know better\n{COUNT}"}, {}, "main.tf:2"),
        ({".tfwrap.toml": '# why\nignore = [\n  "Provider-Count",\n]'}, {}, ".tfwrap.toml:3"),
        ({}, {"TFWRAP_IGNORE": "provider-count"}, "TFWRAP_IGNORE"),
    ],
)
def test_json_and_sarif_list_waived_findings_with_where_they_were_waived(box, files, env, where):
    box.write({"main.tf": COUNT} | files)
    report = json.loads(box.tfwrap("check", "--strict", "--format", "json", env=env).stdout)
    assert report["findings"] == []
    assert [(each["rule"], each["waived_by"]) for each in report["waived"]] == [("provider-count", where)]
    (run,) = json.loads(box.tfwrap("check", "--format", "sarif", env=env).stdout)["runs"]
    assert run["results"] == []  # GitHub would open an alert, whatever `suppressions` says
    assert [(each["rule"], each["waived_by"]) for each in run["properties"]["roots"][0]["waived"]] == [
        ("provider-count", where)
    ]
    assert "; 1 waived" in box.tfwrap("check", env=env).stdout


def test_turning_checks_off_leaves_a_trace(box):
    box.write({".tfwrap.toml": '\nchecks = "off"'})
    assert [(each["rule"], each["file"], each["line"]) for each in box.findings()] == [
        ("checks-off", ".tfwrap.toml", 2)
    ]


def test_check_reports_a_waiver_that_matches_nothing_or_names_no_rule(box):
    box.write({"main.tf": f"# tfwrap:ignore provider-count, provider-cuont\n{EXEC}"})
    box.write({".tfwrap.toml": 'ignore = ["address", "sibling-provider", "saved-plan-in-other-workspace"]'})
    found = [(each["rule"], each["file"], each["message"].split()[0]) for each in box.findings(status=0)]
    assert sorted(found) == [
        ("unknown-waiver", "main.tf", "provider-cuont"),
        ("unused-waiver", ".tfwrap.toml", "sibling-provider"),
        ("unused-waiver", "main.tf", "provider-count"),
    ]
    assert "did you mean provider-count?" in box.tfwrap("check", "--strict", status=1).stdout


def test_a_waiver_that_another_root_needs_is_not_called_unused(box):
    box.write({".tfwrap.toml": 'ignore = ["provider-count"]', "needs/main.tf": COUNT, "other/main.tf": EXEC})
    for args in (["--recursive"], ["other"], []):
        assert box.findings(*args) == []
    box.write({"needs/main.tf": EXEC})
    assert {each["rule"] for each in box.findings("--recursive")} == {"unused-waiver"}


def test_strict_fails_on_a_root_that_was_not_fully_read_even_if_the_note_is_waived(box):
    box.tfwrap("check", "--strict")
    box.write({"more.tf": 'module "m" {\n  source = "example/network/aws"\n}\n'})
    box.tfwrap("check")
    box.tfwrap("check", "--strict", status=1, env={"TFWRAP_IGNORE": "module-not-installed"})
