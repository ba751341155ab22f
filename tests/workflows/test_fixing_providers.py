"""Fixing a root for the providers' versions that it has, or for those that it is about to have."""

import pytest

from tests.support.files import world_in, write_files
from tests.support.provider_fixtures import lock_text
from tfwrap.base.tools import TERRAFORM
from tfwrap.base.versions import Version, parse_version
from tfwrap.mending.limits import Limits
from tfwrap.mending.passes import Goal, fix_root
from tfwrap.objects.provider_source import parse_provider_source
from tfwrap.project.session import Root, Session
from tfwrap.rules.dependencies import Versions

AWS = parse_provider_source("hashicorp/aws").for_tool(TERRAFORM)
ADDRESS = 'resource "aws_eip" "a" { vpc = true }\n'
DATABASE = 'resource "aws_db_instance" "a" { name = "shop" }\n'
REGION = 'data "aws_region" "a" {}\nlocals { region = data.aws_region.a.name }\n'
CALL = 'module "m" { source = "../shared" }\n'


def locked(version, folder=""):
    return {f"{folder}.terraform.lock.hcl": lock_text({"hashicorp/aws": version})}


def fixing(top, name, version=None, *, deprecations=False, moving_with=()):
    session = Session(world_in(top))
    root = Root(TERRAFORM, str(top / name))
    versions = Versions({AWS: parse_version(version)}) if version else None
    goal = Goal(Version(1, 14, 9), None, deprecations=deprecations, versions=versions)
    others = [Root(TERRAFORM, str(top / other)) for other in moving_with]
    return fix_root(session, root, goal, Limits(session, root, others))


@pytest.mark.parametrize(
    ("version", "deprecations", "rules"),
    [
        (None, False, set()),
        (None, True, {"aws-db-instance-name"}),
        ("5.100.0", False, {"aws-db-instance-name"}),
        ("5.100.0", True, {"aws-db-instance-name", "aws-eip-vpc"}),
        ("6.46.0", False, {"aws-db-instance-name", "aws-eip-vpc"}),
        ("6.46.0", True, {"aws-db-instance-name", "aws-eip-vpc", "aws-region-name"}),
    ],
)
def test_a_root_on_aws_4_gets_the_fixes_for_the_version_that_is_asked_for(tmp_path, version, deprecations, rules):
    write_files(tmp_path, {"main.tf": ADDRESS + DATABASE + REGION} | locked("4.67.0"))
    fixed = fixing(tmp_path, "", version, deprecations=deprecations)
    assert ({each.rule for each in fixed.applied}, fixed.unfixed) == (rules, [])


def test_a_root_with_no_lock_is_fixed_only_for_a_version_that_is_given(tmp_path):
    write_files(tmp_path, {"main.tf": ADDRESS})
    assert fixing(tmp_path, "", deprecations=True).contents == {}
    assert list(fixing(tmp_path, "", "6.0.0").contents.values()) == [b'resource "aws_eip" "a" { domain = "vpc" }\n']


def test_a_fetched_module_is_named_as_work_to_do_by_hand(tmp_path):
    manifest = '{"Modules": [{"Key": "m", "Source": "git::https://example.com/m.git", "Dir": ".terraform/modules/m"}]}'
    files = {"main.tf": 'module "m" { source = "git::https://example.com/m.git" }\n'}
    files |= {".terraform/modules/modules.json": manifest, ".terraform/modules/m/main.tf": ADDRESS}
    fixed = fixing(write_files(tmp_path, files | locked("4.67.0")), "", "6.46.0")
    (left,) = fixed.unfixed
    assert (fixed.contents, left.change) == ({}, 'Write `domain = "vpc"`')
    assert "fetched" in left.reason


@pytest.mark.parametrize(
    ("other", "version", "moving_with", "is_fixed"),
    [
        (locked("4.67.0", "prod/"), "6.46.0", [], False),
        (locked("4.67.0", "prod/"), "6.46.0", ["prod"], True),
        (locked("4.67.0", "prod/"), None, ["prod"], False),
        (locked("5.31.0", "prod/"), "6.46.0", [], True),
        ({"prod/aws.tf": 'terraform {\n  required_providers { aws = "~> 4.0" }\n}\n'}, "6.46.0", [], False),
        ({}, "6.46.0", [], True),
    ],
)
def test_a_shared_file_keeps_a_form_that_the_other_roots_accept(tmp_path, other, version, moving_with, is_fixed):
    files = {"shared/main.tf": ADDRESS, "dev/main.tf": CALL, "prod/main.tf": CALL}
    write_files(tmp_path, files | locked("6.0.0", "dev/") | other)
    fixed = fixing(tmp_path, "dev", version, moving_with=moving_with)
    reason = "prod shares this file, and runs on hashicorp/aws 4.67.0, which lacks the new form"
    assert bool(fixed.contents) == is_fixed
    assert [left.reason for left in fixed.unfixed] == ([] if is_fixed else [reason])


def test_a_file_that_another_root_links_to_is_shared_too(tmp_path):
    write_files(tmp_path, {"dev/main.tf": ADDRESS} | locked("6.0.0", "dev/") | locked("4.67.0", "prod/"))
    (tmp_path / "prod/main.tf").symlink_to("../dev/main.tf")
    assert [left.reason[:21] for left in fixing(tmp_path, "dev").unfixed] == ["prod shares this file"]
