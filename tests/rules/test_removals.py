"""A rule about a removed form stops a command only where the real provider refuses the configuration."""

import pytest

from tests.rules.fixes.providers import AWS, HELM, LOCK, NEWEST, diagnostics, run_on
from tests.support.files import write_files
from tests.support.provider_fixtures import RELEASE, lock_text
from tests.support.rule_fixtures import catalogue, engine_for
from tfwrap.base.tools import TERRAFORM
from tfwrap.base.versions import parse_version

APP = 'resource "helm_release" "a" {{\n  name = "a"\n  chart = "a"\n{}}}\n'
PLAIN = APP.format("")
OLD_PROVIDER = 'provider "helm" {{\n{}  kubernetes {{}}\n}}\n'
ALIASED = OLD_PROVIDER.format('  alias = "b"\n')
CALL = 'module "m" {{\n  source = "./m"\n{}}}\n'
EMPTY_LOOP = '  dynamic "set" {\n    for_each = []\n    content {}\n  }\n'


def reading(expression, resource=PLAIN):
    return {"main.tf": f"{resource}locals {{ unused = {expression} }}\n"}


def findings(folder, files, versions, args=("validate",), **options):
    engine = engine_for(TERRAFORM, write_files(folder, files | {LOCK: lock_text(versions)}), list(args))
    found = engine.findings(parse_version(RELEASE), **options)
    assert engine.failures == {}
    return [(each.rule.id, each.severity) for each in found if each.dependency]


@pytest.mark.parametrize("release", ["1.3.9", RELEASE])
@pytest.mark.parametrize(
    ("files", "severity"),
    [
        ({"main.tf": OLD_PROVIDER.format("") + PLAIN}, "error"),
        ({"main.tf": OLD_PROVIDER.format("")}, "warning"),
        ({"main.tf": ALIASED + PLAIN}, "warning"),
        ({"main.tf": ALIASED + APP.format("  provider = helm.b\n")}, "error"),
        ({"main.tf": OLD_PROVIDER.format("") + CALL.format("  count = 0\n"), "m/main.tf": PLAIN}, "error"),
        ({"main.tf": ALIASED + CALL.format("  providers = { helm = helm.b }\n"), "m/main.tf": PLAIN}, "error"),
        ({"main.tf": APP.format(f"  count = 0\n{EMPTY_LOOP}")}, "error"),
        (reading("helm_release.a[*].metadata[0].name", APP.format("  count = 0\n")), "warning"),
    ],
)
def test_a_finding_is_an_error_exactly_where_validate_fails(tmp_path, files, severity, release):
    assert [found for _, found in findings(tmp_path, files, NEWEST)] == [severity]
    severities = {each["severity"] for each in diagnostics(tmp_path, HELM, NEWEST[HELM], release=release)}
    assert ("error" in severities) == (severity == "error")


def test_a_read_of_a_removed_attribute_is_an_error_on_just_the_lines_that_validate_refuses(tmp_path):
    reads = ["try(aws_eip.a.vpc, 1)", "false ? aws_eip.b[0].vpc : 1", "aws_eip.b[*].vpc", "try((aws_eip.a).vpc, 1)"]
    reads += ["[for each in aws_eip.b : each.vpc]", 'lookup(aws_eip.a, "vpc", 1)']
    text = "".join(f"locals {{ unused_{number} = {read} }}\n" for number, read in enumerate(reads))
    text += 'resource "aws_eip" "a" {}\nresource "aws_eip" "b" { count = 0 }\n'
    write_files(tmp_path, {"main.tf": text, LOCK: lock_text(NEWEST)})
    found = engine_for(TERRAFORM, tmp_path).findings(parse_version(RELEASE))
    assert [each.hit.place.line for each in found] == [1, 2, 3, 4, 5, 6]
    refused = {each["range"]["start"]["line"] for each in diagnostics(tmp_path, AWS, NEWEST[AWS], release="1.3.9")}
    assert {each.hit.place.line for each in found if each.severity == "error"} == refused == {1, 2}


def test_every_command_that_a_removal_stops_fails_on_the_real_provider(tmp_path):
    flags = {"apply": ["apply", "-auto-approve"], "destroy": ["destroy", "-auto-approve"]}
    flags["plan-destroy"] = ["plan", "-destroy"]
    errors = [rule for rule in catalogue().dependency_rules if rule.kind == "removal" and rule.severity == "error"]
    for command in sorted({command for rule in errors for command in rule.commands}):
        args = flags.get(command, [command])
        assert findings(tmp_path, {"main.tf": APP.format(EMPTY_LOOP)}, NEWEST, args) == [("helm-set-blocks", "error")]
        assert b"Unsupported block type" in run_on(tmp_path, HELM, NEWEST[HELM], *args).stderr


def test_inside_a_dynamic_block_a_removed_argument_is_only_a_warning(tmp_path):
    loop = 'dynamic "requester" {\n for_each = []\n content { allow_classic_link_to_remote_vpc = false }\n}\n'
    files = {"main.tf": f'resource "aws_vpc_peering_connection" "a" {{\n{loop}}}\n'}
    assert findings(tmp_path, files, NEWEST) == [("aws-classic-link", "warning")]


@pytest.mark.parametrize(("version", "severity"), [("4.67.0", None), ("5.31.0", "note"), ("6.0.0", "error")])
def test_a_version_that_has_both_forms_gets_a_note_which_no_command_mentions(tmp_path, version, severity):
    files = {"main.tf": 'resource "aws_eip" "a" { vpc = true }\n'}
    assert findings(tmp_path, files, {AWS: version}, notes=True) == ([("aws-eip-vpc", severity)] if severity else [])
    assert bool(findings(tmp_path, files, {AWS: version})) == (severity == "error")


def test_the_resources_of_a_fork_and_the_reads_of_them_are_left_alone(tmp_path):
    fork = 'terraform {\n  required_providers {\n    helm = { source = "example/helm" }\n  }\n}\n'
    files = reading("helm_release.a.metadata[0]", fork + APP.format(EMPTY_LOOP))
    assert findings(tmp_path, files, NEWEST | {"example/helm": "3.0.0"}) == []
