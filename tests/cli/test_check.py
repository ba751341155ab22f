import json
import re

import jsonschema
import pytest

from tests.support import binaries
from tests.support.rule_fixtures import RULES

FAULT = 'provider "null" {\n  count = 1\n}\n'


@pytest.mark.parametrize(
    ("rule", "release"),
    [
        ("sibling-provider", "1.2.0"),
        ("provider-above-repeated-call", "1.2.0"),
        ("splat-on-for-each", "1.15.5"),
        ("module-depends-on-cycle", "1.15.5"),
        ("templatefile-sensitive-map", "1.10.0"),
    ],
)
def test_check_needs_no_binary_and_no_network(box, rule, release):
    (finding,) = box.findings(str(RULES / rule / "bad"), "--version", release, status=1)
    assert (finding["rule"], finding["severity"], type(finding["line"])) == (rule, "error", int)
    assert {f["severity"] for f in box.findings(str(RULES / rule / "ok"), "--version", release, status=0)} <= {"note"}
    assert (box.mirror.requests, box.installed()) == ([], [])


def test_it_takes_the_release_that_the_shim_would(box):
    box.copy("sibling-provider/bad")
    assert box.tfwrap("check").stdout.startswith(".: no findings on Terraform 1.15.9\n")
    box.write({"../.tool-versions": "terraform 1.2.0"})
    assert box.findings(status=1)[0]["clean_releases"] == ["1.2.1", "1.1.9"]
    assert box.findings("--", "fmt", status=0) == []
    assert box.mirror.requests == []


@pytest.mark.parametrize(
    ("config", "release", "rule", "message"),
    [
        ("removed {\n  from = a.b\n}\n", "1.5.7", "removed-block", "needs Terraform 1.7 or later; this is 1.5.7"),
        ("locals {\n  x = list(1)\n}\n", "1.5.7", "function-list", "was removed after Terraform 0.14.11"),
        ("", "1.99.0", "newer-than-catalogue", "newer than the catalogue"),
        ("", "1.8.0", "unchanged-module-crashes-apply", "crash"),
        ("resource {{", "1.5.7", "not-checked", "main.tf has syntax"),
        (
            'terraform {\n  required_version = ">= 1.0"\n}\nresource "terraform_data" "a" {}\n',
            "1.5.7",
            "required-version-too-low",
            "allows 1.0.0, but the `terraform_data` resource needs 1.4 or later",
        ),
    ],
)
def test_gates_and_notes(box, config, release, rule, message):
    box.write({"main.tf": config})
    (finding,) = box.findings("--version", release)
    assert finding["rule"] == rule
    assert message in finding["message"]


@pytest.mark.parametrize("args", [["missing"], [".."], ["--version", "x"], ["--format", "xml"], ["--tool", "x"]])
def test_misuse_has_status_2(box, args):
    box.write({"main.tf": ""})
    assert box.tfwrap("check", *args, status=2).stderr


def test_sarif_is_valid(box):
    schema = next(binaries.TOOLS.glob("node/**/sarif-2.1.0*.json"), None) or binaries.missing("the SARIF schema")
    box.copy("module-value-cycle/bad", pin="1.8.0")
    box.write({"a b#[x].tf": FAULT, "broken/main.tf": "", "broken/.terraform-version": "?"})
    document = json.loads(box.tfwrap("check", "--recursive", "--format", "sarif", status=1).stdout)
    jsonschema.validate(document, json.loads(schema.read_text()), format_checker=jsonschema.FormatChecker())
    (run,) = document["runs"]
    places = {each["ruleId"]: each["locations"][0]["physicalLocation"] for each in run["results"]}
    assert places["provider-count"] == {
        "artifactLocation": {"uri": "a%20b%23%5Bx%5D.tf"},
        "region": {"startLine": 2, "startColumn": 3},
    }
    assert places.keys() == {"module-value-cycle", "provider-count"}
    assert [note["rule"] for note in run["properties"]["roots"][0]["notes"]] == ["unchanged-module-crashes-apply"]
    assert run["invocations"][0]["executionSuccessful"] is False


def test_a_name_cannot_break_out_of_an_annotation(box):
    box.write({"a,b:%\n::error::x\r.tf": FAULT})
    (line,) = box.tfwrap("check", "--format", "github", status=1).stdout.splitlines()
    assert line.startswith("::error file=a%2Cb%3A%25%0A%3A%3Aerror%3A%3Ax%0D.tf,line=2,col=3,title=provider-count::")


@pytest.fixture
def monorepo(box):
    shared = 'output "o" {\n  value = element(["a", "b"], -1)\n}\n'
    files = {"modules/shared/main.tf": shared, ".terraform-version": "1.13.5", ".terraform/x/main.tf": FAULT}
    for index in range(20):
        files[f"envs/e{index:02}/main.tf"] = 'module "m" {\n  source = "../../modules/shared"\n}\n' * (index < 2)
    files |= {"envs/e01/.terraform-version": "1.11.2", "envs/e02/.terraform-version": "junk", "envs/e03/a.tofu": ""}
    box.write(files)


def test_recursive_checks_each_root_on_its_own_release_and_one_broken_root_hides_nothing(box, monorepo):
    document = json.loads(box.tfwrap("check", "--recursive", "--format", "json", status=1).stdout)
    roots = {root["directory"]: root for root in document["roots"]}
    assert list(roots) == [f"envs/e{index:02}" for index in range(20)]
    assert [root["verdict"] for root in roots.values()][:4] == ["ready", "blocked", "unknown", "doubtful"]
    assert "envs/e02/.terraform-version:1" in roots["envs/e02"]["error"]
    assert roots["envs/e03"]["tool"] == "opentofu"
    assert [(f["root"], f["file"]) for f in document["findings"]] == [
        ("envs/e01", "modules/shared/main.tf"),
        ("envs/e03", None),
    ]


def test_can_we_all_move(box, monorepo):
    lines = box.tfwrap("check", "-r", "--tool", "terraform", "--version", "1.11", status=1).stdout.splitlines()
    rows = [re.split("  +", line) for line in lines]
    assert rows[0] == ["root", "release now", "verdict", "reason"]
    assert rows[1][:3] == ["envs/e00", "1.13.5", "blocked"]
    assert rows[1][3].startswith("element-negative-index (modules/shared/main.tf:2)")
    assert rows[5] == ["envs/e04", "1.13.5", "ready", "no rule matches"]
    box.tfwrap("check", "-r", "--tool", "terraform", "--version", "1.15")


def test_install_recursive(box, monorepo):
    box.mirror.add_stand_ins("1.13.5", "1.11.2", "tofu 1.11.5")
    assert "envs/e02" in box.tfwrap("install", "--recursive", status=1).stderr
    assert (box.installed(), box.mirror.count(".zip")) == (["1.11.2", "1.11.5", "1.13.5"], 3)
