"""Rules about providers and modules, judged on files alone."""

import json
import tomllib

import pytest

from tests.support.files import write_files
from tests.support.provider_fixtures import lock_text
from tests.support.rule_fixtures import engine_for
from tfwrap.base.tools import OPENTOFU, TERRAFORM
from tfwrap.base.versions import Version, parse_version
from tfwrap.objects.provider_source import parse_provider_source
from tfwrap.rules.dependencies import Versions
from tfwrap.rules.rule import Rule
from tfwrap.rules.schema import check_rule

RELEASE = Version(1, 9, 8)
HEAD = 'title = "t"\nseverity = "error"\n'
TLS = '[affected.providers]\n"hashicorp/tls" = ["= 4.2.0"]\n'
BAN = f'{HEAD}kind = "release"\n'
KEYS = f'{HEAD}commands = ["apply"]\nwarns = ["plan"]\n{TLS}[[trigger]]\nblock = "resource.tls_private_key"\n'
KEY = 'resource "tls_private_key" "a" {\n  algorithm = "RSA"\n}\n'
REMOTE = {"backend.tf": 'terraform {\n  backend "http" {}\n}\n'}
LOCK = ".terraform.lock.hcl"
LOCKED = {"main.tf": KEY, LOCK: lock_text({"hashicorp/tls": "4.2.0"})}


def engine_with(folder, text, files, args=None, tool=TERRAFORM):
    table = tomllib.loads(text)
    check_rule(table, builtin=False)
    return engine_for(tool, write_files(folder, files), args, only=Rule("mine", **table))


def found(*args, **options):
    engine = engine_with(*args, **options)
    findings = engine.findings(RELEASE)
    assert engine.failures == {}
    return [(each.severity, str(each.dependency), each.hit.place and each.hit.place.line) for each in findings]


def requiring(entry):
    return f"terraform {{\n  required_providers {{\n    {entry}\n  }}\n}}\n"


def state_with(*instances):
    resource = {"mode": "managed", "type": "tls_private_key", "name": "a", "instances": list(instances)}
    return json.dumps({"version": 4, "resources": [resource]})


@pytest.mark.parametrize(
    ("args", "severity"),
    [(None, "error"), (["apply"], "error"), (["plan"], "warning"), (["destroy"], None), (["validate"], None)],
)
def test_a_rule_stops_its_commands_and_only_warns_on_those_in_warns(tmp_path, args, severity):
    assert found(tmp_path, KEYS, LOCKED, args) == ([(severity, "hashicorp/tls 4.2.0", 1)] if severity else [])


def test_the_version_is_the_locks_and_never_a_constraints(tmp_path):
    pinned = {"main.tf": KEY + requiring('tls = { source = "hashicorp/tls", version = "4.2.0" }')}
    assert found(tmp_path, KEYS, pinned) == []
    assert found(tmp_path, KEYS, {LOCK: lock_text({"hashicorp/tls": "4.2.1"})}) == []
    floating = {"main.tf": KEY + requiring('tls = { source = "hashicorp/tls", version = "~> 4.0" }')}
    assert len(found(tmp_path, KEYS, LOCKED | floating)) == 1


@pytest.mark.parametrize(
    ("written", "tool", "host", "count"),
    [
        ("hashicorp/tls", OPENTOFU, "registry.opentofu.org", 1),
        ("HashiCorp/TLS", TERRAFORM, "registry.terraform.io", 1),
        ("registry.terraform.io/hashicorp/tls", TERRAFORM, "registry.terraform.io", 1),
        ("registry.terraform.io/hashicorp/tls", OPENTOFU, "registry.opentofu.org", 0),
        ("hashicorp/tls", TERRAFORM, "mirror.example.com", 0),
    ],
)
def test_a_source_with_no_host_matches_both_public_registries(tmp_path, written, tool, host, count):
    files = {"main.tf": KEY, LOCK: lock_text({"hashicorp/tls": "4.2.0"}, host)}
    assert len(found(tmp_path, KEYS.replace("hashicorp/tls", written), files, tool=tool)) == count


def test_a_forks_resource_is_not_blamed_for_the_providers_fault(tmp_path):
    files = {
        "main.tf": f'module "m" {{\n  source = "./m"\n}}\n{KEY}',
        "m/main.tf": KEY + requiring('tls = { source = "acme/tls" }'),
        LOCK: lock_text({"hashicorp/tls": "4.2.0", "acme/tls": "4.2.0"}),
    }
    assert found(tmp_path, KEYS, files) == [("error", "hashicorp/tls 4.2.0", 4)]


def test_a_ban_does_not_stop_the_init_that_leaves_the_version(tmp_path):
    assert found(tmp_path, BAN + TLS, LOCKED, ["init"]) == [("error", "hashicorp/tls 4.2.0", 1)]
    assert found(tmp_path, BAN + TLS, LOCKED, ["init", "-upgrade"]) == []


def test_a_rule_that_also_names_releases_holds_only_under_them(tmp_path):
    engine = engine_with(tmp_path, f'{BAN}[affected]\nterraform = [">= 1.12"]\n{TLS}', LOCKED)
    assert [len(engine.findings(release)) for release in (RELEASE, Version(1, 12, 0))] == [0, 1]


def test_a_providers_fault_is_no_reason_to_choose_another_release(tmp_path):
    engine = engine_with(tmp_path, KEYS, LOCKED)
    assert (len(engine.errors(RELEASE)), engine.breaks(RELEASE), engine.doubts(RELEASE)) == (1, [], [])


def test_versions_may_be_given_in_place_of_those_on_disk(tmp_path):
    engine = engine_with(tmp_path, KEYS, {"main.tf": KEY, LOCK: lock_text({"hashicorp/tls": "4.1.0"})})
    tls = parse_provider_source("hashicorp/tls").for_tool(TERRAFORM)
    [finding] = engine.dependency_findings(RELEASE, Versions({tls: Version(4, 2, 0)}))
    assert str(finding.dependency) == "hashicorp/tls 4.2.0"
    assert engine.dependency_findings(RELEASE) == []
    nearest = engine.dependencies.nearest_clean(finding.dependency, finding.rule, RELEASE)
    assert nearest == [Version(4, 2, 1), Version(4, 1, 0)]


@pytest.mark.parametrize("files", [{LOCK: lock_text({"hashicorp/tls": "4.2.1"})}, {"main.tf": ""}])
def test_the_state_is_not_read_without_an_affected_version_and_a_matching_block(tmp_path, files):
    engine = engine_with(tmp_path, f"{KEYS}stored = {{}}", LOCKED | files, ["apply"])
    assert (engine.findings(RELEASE), engine.context.state_questions) == ([], 0)


OBJECT = {
    "schema_version": 1,
    "attributes": {"algorithm": "RSA", "bits": 2048, "curve": None, "keepers": {"a": None}, "subject": [{"cn": ""}]},
}


@pytest.mark.parametrize(
    ("stored", "holds"),
    [
        ("schema_version = { below = 2 }", True),
        ("schema_version = { below = 1 }", False),
        ('attributes.algorithm = { equals = "RSA" }', True),
        ('attributes.algorithm = { not = { matches = "^R" } }', False),
        ("attributes.bits = { any = [{ above = 4096 }, { equals = 2048 }] }", True),
        ("attributes.curve = { null = true, absent = false }", True),
        ("attributes.other = { null = true, absent = true }", True),
        ("attributes.curve = { absent = true }", False),
        ('attributes."keepers.*" = { null = true }', True),
        ('attributes."subject.0.cn" = { empty = true }', True),
        ('attributes."subject.*.other" = { absent = false }', False),
        ('attributes."curve.*" = {}', False),
        ("attributes.keepers = { not = { contains = { null = true } } }", False),
        ("identity.name = { absent = true }", True),
        ("tainted = true", False),
        ("attributes.algorithm = { changed = true }", False),
        ("attributes.bits = { changed = false }", True),
    ],
)
def test_stored_asks_what_the_object_holds(tmp_path, stored, holds):
    files = LOCKED | {"terraform.tfstate": state_with(OBJECT)}
    assert len(found(tmp_path, f"{KEYS}stored.{stored}", files)) == holds


@pytest.mark.parametrize(
    ("body", "instance", "severity"),
    [
        ("bits = 4096", {}, "error"),
        ('bits = "2048"', {}, None),
        ("bits = length(other_thing.b.id)", {}, "warning"),
        ("bits = 4096", {"status": "tainted"}, None),
        ("bits = 4096", {"deposed": "00000001"}, None),
        ("bits = 4096\ncount = 1", {}, "error"),
        ("bits = 4096\ncount = 0", {"index_key": 0}, None),
        ("bits = each.value\nfor_each = { a = 4096, b = 2048 }", {"index_key": "a"}, "error"),
        ("bits = each.value\nfor_each = { a = 4096, b = 2048 }", {"index_key": "b"}, None),
        ("bits = each.value\nfor_each = { a = 4096, b = 2048 }", {"index_key": "gone"}, None),
        ("bits = 4096\nlifecycle {\nignore_changes = [bits]\n}", {}, "warning"),
        ("bits = 4096\nlifecycle {\nignore_changes = all\n}", {}, "warning"),
        ('bits = 4096\nlifecycle {\nignore_changes = [tags["a"]]\n}', {}, "error"),
    ],
)
def test_only_an_object_that_is_certain_to_change_is_an_error(tmp_path, body, instance, severity):
    files = LOCKED | {"main.tf": f'resource "tls_private_key" "a" {{\n{body}\n}}\n'}
    files["terraform.tfstate"] = state_with(OBJECT | instance)
    findings = found(tmp_path, f"{KEYS}stored.attributes.bits = {{ changed = true }}", files)
    assert [each[0] for each in findings] == ([severity] if severity else [])


@pytest.mark.parametrize(("name", "count"), [('"other"', 1), ('""', 0)])
def test_changed_follows_a_path_into_nested_blocks(tmp_path, name, count):
    files = LOCKED | {"main.tf": f'resource "tls_private_key" "a" {{\nsubject {{\ncn = {name}\n}}\n}}\n'}
    files["terraform.tfstate"] = state_with(OBJECT)
    assert len(found(tmp_path, f'{KEYS}stored.attributes."subject.0.cn" = {{ changed = true }}', files)) == count


@pytest.mark.parametrize(
    ("key", "body", "count"),
    [
        ('repeats = "part"', "part {}\npart {}", 1),
        ('repeats = "part"', "part {}\nother {}", 0),
        ('where.set.members.name = { equals = "a" }', 'set = { value = "b", name = "a" }', 1),
        ('where.set.members.name = { equals = "a" }', 'set = { value = "a", name = "b" }', 0),
        ('where.set.members.name = { equals = "a" }', 'set = ["a"]', 0),
    ],
)
def test_a_trigger_may_count_nested_blocks_and_name_an_objects_members(tmp_path, key, body, count):
    assert len(found(tmp_path, KEYS + key, LOCKED | {"main.tf": KEY.replace("}", f"{body}\n}}")})) == count


def test_a_new_project_is_not_stopped_and_one_whose_state_is_out_of_reach_is_warned(tmp_path):
    assert found(tmp_path, f"{KEYS}stored = {{}}", LOCKED) == []
    assert found(tmp_path, f"{KEYS}stored = {{}}", REMOTE) == [("warning", "hashicorp/tls 4.2.0", 1)]


def installed(**calls):
    """The files of a root that calls these modules, each given as its source, recorded source and version."""
    files = {"main.tf": ""}
    records = []
    for name, (source, recorded, version) in calls.items():
        files["main.tf"] += f'module "{name}" {{ source = "{source}" }}\n'
        files[f".terraform/modules/{name}/main.tf"] = KEY
        records.append({"Key": name, "Source": recorded, "Version": version, "Dir": f".terraform/modules/{name}"})
    return files | {".terraform/modules/modules.json": json.dumps({"Modules": records})}


VPC = "acme/vpc/aws", "registry.terraform.io/acme/vpc/aws"
OLD_VPC = '[affected.modules]\n"acme/vpc/aws" = ["< 5.0"]\n'


def test_each_call_of_a_module_is_judged_by_its_own_installed_version(tmp_path):
    engine = engine_with(tmp_path, BAN + OLD_VPC, installed(new=(*VPC, "5.1.0"), old=(*VPC, "4.0.2")))
    [finding] = engine.findings(RELEASE)
    assert (str(finding.dependency), finding.dependency.name, finding.hit.place.line) == (
        "acme/vpc/aws 4.0.2",
        "old",
        2,
    )
    assert engine.dependencies.nearest_clean(finding.dependency, finding.rule, RELEASE) == [Version(5, 0, 0)]
    moves = Versions(modules={"old": parse_version("5.0.0"), "new": parse_version("3.0.0")})
    assert [each.dependency.name for each in engine.dependency_findings(RELEASE, moves)] == ["new"]


def test_a_trigger_counts_only_on_the_affected_call_or_inside_its_module(tmp_path):
    files = installed(new=(*VPC, "5.1.0"), old=(*VPC, "4.0.2")) | {"own.tf": KEY}
    rule = f'{HEAD}{OLD_VPC}[[trigger]]\nblock = ["module", "resource.tls_private_key"]\n'
    engine = engine_with(tmp_path, rule, files)
    places = [each.hit.place.shown(engine.context.world) for each in engine.findings(RELEASE)]
    assert places == ["main.tf:2", ".terraform/modules/old/main.tf:1"]


@pytest.mark.parametrize(
    ("written", "source", "version", "count"),
    [
        ("acme/vpc/aws", "Acme/VPC/aws//modules/endpoints", "4.0.0", 1),
        ("acme/vpc/aws//modules/endpoints", "acme/vpc/aws", "4.0.0", 0),
        ("acme/vpc/aws", "private.example.com/acme/vpc/aws", "4.0.0", 0),
        ("github.com/acme/vpc", "git::https://github.com/acme/vpc.git?ref=v4.0.0", "", 1),
        ("github.com/acme/vpc", "git@github.com:acme/vpc.git//sub?depth=1&ref=4.0.0", "", 1),
        ("github.com/acme/vpc", "github.com/acme/vpc?ref=v5.0.0", "", 0),
        ("github.com/acme/vpc", "github.com/acme/vpc-two?ref=v4.0.0", "", 0),
    ],
)
def test_a_module_is_the_same_however_its_source_is_spelled(tmp_path, written, source, version, count):
    rule = BAN + OLD_VPC.replace("acme/vpc/aws", written)
    assert len(found(tmp_path, rule, installed(m=(source, source, version)))) == count


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (f'{BAN}[affected.providers]\n"a b" = ["1.0.0"]', "is not a source"),
        (f'{BAN}[affected.providers]\n"hashicorp/tls" = "4.2.0"', "must be a list"),
        (f'{BAN}[affected.providers]\n"hashicorp/tls" = []', "has no constraint"),
        (f"{BAN}[affected.providers]", "is empty"),
        (f'{BAN}[affected.modules]\n"./local" = ["1.0.0"]', "is not a source"),
        (f'{BAN}[affected.modules]\n"github.com/a/b?ref=v1" = ["1.0.0"]', "no version or ref"),
        (f"{KEYS}stored.bits = {{ equals = 1 }}", "'bits' is not a key here"),
        (f'{KEYS}stored.attributes.bits = {{ call = "f" }}', "'call' is not a key here"),
        (f'{BAN}{OLD_VPC}[fix]\ntitle = "t"\nremove = "block"', "not for rules about modules"),
        (f'{HEAD}kind = "removal"\naffected.terraform = ["1.0.0"]', "providers only"),
        (f'{KEYS}reads = "algorithm"', "is not an attribute"),
        (f'{KEYS}reads_as = "x"', "would be ignored without"),
        (f'{KEYS}nested = "a"\nargument = "b"', "would be ignored beside"),
        (f'{KEYS}[fix]\ntitle = "t"\nwrap = "a {{}}"', "only <body>"),
        (f'{KEYS}[fix]\ntitle = "t"\ngather.into = "a"', "needs 'shape'"),
        (f'{KEYS}[fix]\ntitle = "t"\nexpand."(" = "a = 1"', "not a regular expression"),
        (f'kind = "change"\n{KEYS}', "releases only"),
    ],
)
def test_a_rule_that_could_not_work_is_refused(text, complaint):
    with pytest.raises(ValueError, match=complaint):
        check_rule(tomllib.loads(text), builtin=False)


@pytest.mark.parametrize(
    ("versions", "command", "asks"),
    [("= 4.2.0", "plan", True), (">= 4.2.0", "plan", False), (">= 4.2.0", "apply", True)],
)
def test_a_rare_fault_is_a_note_without_the_state_and_does_not_slow_every_plan(tmp_path, versions, command, asks):
    rule = f"rare = true\n{KEYS.replace('= 4.2.0', versions)}stored = {{}}"
    engine = engine_with(tmp_path, rule, LOCKED | REMOTE, [command])
    assert [each.severity for each in engine.findings(RELEASE)] == ["note"] * asks
    assert bool(engine.context.state_questions) == asks
