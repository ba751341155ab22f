"""No command is stopped unless this release is known to fail on it or do harm."""

import json
import random
from pathlib import Path

import pytest

from tests.support import binaries, disarming
from tests.support.backends import HttpBackend
from tests.support.files import write_files
from tests.support.rule_fixtures import RULES, catalogue, engine_for
from tests.support.seeds import seeds
from tfwrap.base.tools import OPENTOFU, TERRAFORM
from tfwrap.base.versions import parse_version

CASES = Path(__file__).with_name("false-stops")
APPLY = "terraform apply -auto-approve"
DATA = 'resource "terraform_data" "a" {\n  %s\n}\n'
IMPORT = 'import {\n  to = %s\n  id = "x"\n}\n'


def call(name="m", setting=""):
    return f'module "{name}" {{\n  source = "./m"\n  {setting}\n}}\n'


def state(*addresses):
    """Each is a module's path, a name, and instance keys."""
    resources = []
    for module, name, *keys in addresses:
        instances = [{"index_key": key, "attributes": {}} for key in keys or [None]]
        resource = {"module": module, "mode": "managed", "type": "terraform_data", "name": name}
        resources.append(resource | {"instances": instances})
    return {"terraform.tfstate": json.dumps({"version": 4, "resources": resources})}


def severities(folder, files, release, rule, command="plan", tool=TERRAFORM):
    engine = engine_for(tool, write_files(folder, files), [command])
    found = [finding.severity for finding in engine.findings(parse_version(release)) if finding.rule.id == rule]
    assert engine.failures == {}
    return found


@pytest.mark.parametrize(
    ("name", "release", "steps"),
    [
        ("spent-import", "1.5.7", [APPLY, "cat main.tf.next >main.tf", "terraform init", APPLY, "terraform plan"]),
        ("import-in-child-done", "1.15.5", [APPLY, "cat m/import.tf.next >m/import.tf", "terraform plan"]),
        ("import-in-empty-child", "1.15.5", ["terraform plan"]),
        ("format-null-unused", "1.9.8", [APPLY]),
        ("ephemeral-conditional", "1.11.2", ["terraform plan"]),
        ("function-in-unused-connection", "1.14.9", ["terraform plan"]),
        ("escaping-block", "1.15.5", []),
        ("yaml-plus-in-string", "1.9.8", ["terraform plan"]),
        ("saved-plan-big-number", "tofu 1.11.5", ["tofu plan -out=p", "tofu apply p"]),
    ],
)
def test_a_near_miss_runs_through_the_shim_with_no_finding(box, name, release, steps):
    command = "tofu" if " " in release else "terraform"
    box.have(release)
    box.copy(CASES / name)
    for step in (f"{command} init", *steps):
        assert box.run("sh", "-c", step, env={"TFWRAP_VERSION": release.split()[-1]}).stderr == ""


def test_harm_that_depends_on_a_remote_state_is_judged_by_that_state(box):
    box.have("1.15.5")
    box.copy(CASES / "import-in-child-done", pin="1.15.5")
    with HttpBackend() as backend:
        box.write({"backend.tf": backend.block("project"), "m/import.tf": IMPORT % "terraform_data.a"})
        box.terraform("init")
        assert "error[import-in-child-module-ignored]" in box.terraform("plan", status=1).stderr
        box.run(binaries.real("1.15.5"), "apply", "-auto-approve")
        assert box.terraform("plan").stderr == ""
        found = [(each["rule"], each["severity"]) for each in box.findings(status=0)]
        assert ("import-in-child-module-ignored", "warning") in found  # `check` runs no binary


@pytest.mark.parametrize(
    ("root", "stored", "expected"),
    [
        (call(), {}, ["error"]),
        (call(), state(("module.m", "a")), []),
        (call(), state(("module.other", "a")), ["error"]),
        (call(), {"terraform.tfstate": "{"}, ["warning"]),
        (call() + 'terraform {\n  backend "http" {}\n}\n', {}, ["warning"]),
        (call() + "moved {\n  from = module.old\n  to = module.m\n}\n", state(("module.old", "a")), ["warning"]),
        (call(setting="count = 0"), {}, []),
        (call(setting="count = 2"), state(("module.m[0]", "a")), ["error"]),
        (call(setting="count = 2"), state(("module.m[0]", "a"), ("module.m[1]", "a")), []),
        (call(setting="count = length(uuid())"), {}, ["warning"]),
    ],
)
def test_an_ignored_import_does_harm_only_while_its_object_is_not_in_the_state(tmp_path, root, stored, expected):
    files = {"main.tf": root, "m/main.tf": DATA % "" + IMPORT % "terraform_data.a"} | stored
    assert severities(tmp_path, files, "1.15.5", "import-in-child-module-ignored") == expected


@pytest.mark.parametrize(
    ("root", "stored", "expected"),
    [
        (call(), {}, ["error"]),
        (call(), state(("module.m", "a")), []),
        (call(), state(("module.old", "a")), []),
        ("", {}, []),
        (call(setting="count = 0"), {}, []),
        (DATA.replace('"a"', '"b"') % "", {}, ["warning"]),
        (call() + 'terraform {\n  backend "http" {}\n}\n', {}, ["warning"]),
    ],
)
def test_an_import_into_a_retired_module_is_spent_unless_its_like_is_about_to_be_made(tmp_path, root, stored, expected):
    files = {"main.tf": root + IMPORT % "module.old.terraform_data.a", "m/main.tf": DATA % ""} | stored
    assert severities(tmp_path, files, "1.5.7", "import-into-missing-module") == expected
    assert severities(tmp_path, files, "1.15.5", "import-target-module-missing") == ["error"]


def test_a_release_that_refuses_a_block_is_not_clean():
    engine = engine_for(TERRAFORM, RULES / "import-in-child-module/bad")
    assert [each.rule.id for each in engine.breaks(parse_version("1.14.9"))] == ["import-in-child-module"]
    [ignored] = engine.breaks(parse_version("1.15.5"))
    assert all(release.line >= (1, 16) for release in engine.nearest_clean(parse_version("1.15.5"), ignored.rule))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("input = NULL", ["error"]),
        ('input = { a = upper("${NULL}!") }', ["error"]),
        ('input = coalesce(NULL, "a")', ["error"]),
        ('input = coalesce("a", NULL)', []),
        ("input = coalesce(uuid(), NULL)", ["warning"]),
        ('input = ["a", NULL][0]', ["warning"]),
        ("input = length([NULL])", ["warning"]),
        ("input = NULL\n  lifecycle {\n    ignore_changes = all\n  }", ["warning"]),
    ],
)
def test_a_wrong_value_stops_a_command_only_where_it_is_used(tmp_path, body, expected):
    files = {"main.tf": DATA % body.replace("NULL", 'format("%v", null)')}
    assert severities(tmp_path, files, "1.9.8", "format-untyped-null") == expected


@pytest.mark.parametrize(
    ("provisioner", "expected"),
    [(None, []), ("", ["error"]), ('connection {\n      host = "a"\n    }', []), ("connection {}", ["error"])],
)
def test_a_connection_is_evaluated_only_through_a_provisioner(tmp_path, provisioner, expected):
    body = "connection {\n    host = list(1)[0]\n  }\n"
    if provisioner is not None:
        body += f'  provisioner "local-exec" {{\n    command = "true"\n    {provisioner}\n  }}'
    assert severities(tmp_path, {"main.tf": DATA % body}, "1.14.9", "function-list") == expected


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ("a: +\n", ["error"]),
        ("a:\n  - b: 1\n    c: + # d\n", ["error"]),
        ("a: |\n  b\nc:\n- +\n", ["error"]),
        ('a: "b\n  - +\n  c"\n', []),
        ("a: 'b\n  c: +\n  d'\n", []),
        ("a: b\n  - +\n", []),
        ("a: +\n  b\n", []),
        ("a: >\n  - +\n", []),
        ("a: b +\n", []),
    ],
)
def test_a_plus_in_yaml_counts_only_as_a_whole_value(tmp_path, document, expected):
    files = {"main.tf": 'output "o" {\n  value = yamldecode(file("c.yaml"))\n}\n', "c.yaml": document}
    assert severities(tmp_path, files, "1.9.8", "yamldecode-lone-plus") == expected


def test_a_saved_plans_values_are_read_as_the_tfvars_file_is(box):
    values = ["0.1", "1e30", "-9223372036854775809", '"e\\u0301\\n"', '{ 1.0 = [0.3, "0.3", null] }', "<<E\na\nE"]
    declared = "".join(f'variable "v{index}" {{}}\n' for index in range(len(values)))
    given = "".join(f"v{index} = {value}\n" for index, value in enumerate(values))
    box.write({"main.tf": declared, "terraform.tfvars": given})
    box.run(binaries.real("tofu 1.11.5"), "plan", "-out=p")

    def changed():
        engine = engine_for(OPENTOFU, box.project, ["apply", "p"])
        return [finding.hit.block.name for finding in engine.errors(parse_version("1.11.5"))]

    assert changed() == []
    box.write({"terraform.tfvars": given.replace("0.1", "0.2").replace("809", "810")})
    assert changed() == ["v0", "v2"]


@pytest.mark.parametrize(
    ("rule_id", "setting"),
    [
        ("count-refers-to-own-instance", "empty-module"),
        ("moved-across-types", "empty-module"),
        ("provider-function-in-import", "no-instances"),
        ("module-ignore-nested-deprecations", "overridden"),
        ("spent-import", "each-command"),
        ("tofu-workspace", "value-unused-connection"),
    ],
)
def test_what_the_matrix_once_found(rule_id, setting):
    [rule] = [rule for rule in (*catalogue().rules, *catalogue().gates) if rule.id == rule_id]
    [case] = [case for case in disarming.cases(next(disarming.subjects(rule))) if case.setting == setting]
    assert disarming.run(case).false_stops == []


@pytest.mark.parametrize(
    ("setting", "stored", "on_first_release"),
    [("", {}, ["error"]), ("", state(("module.m", "a")), []), ("count = 0", {}, [])],
)
def test_only_a_later_opentofu_looks_at_the_id_of_an_import_that_is_not_due(
    setting, stored, on_first_release, tmp_path
):
    importing = 'variable "id" {}\nimport {\n  to = module.m.terraform_data.a\n  id = var.id\n}\n'
    files = {"main.tf": call(setting=setting) + importing, "m/main.tf": DATA % ""} | stored
    assert severities(tmp_path, files, "1.6.0", "import-id-in-module-scope", tool=OPENTOFU) == on_first_release
    assert severities(tmp_path, files, "1.11.0", "import-id-in-module-scope", tool=OPENTOFU) == ["error"]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ('contains(["a"], null)', ["error"]),
        ('contains(\n concat(["a"], tolist(["b"])),\n null,\n)', ["error"]),
        ('contains(["a"], try("a", null))', []),
        ('var.size == null || contains(["a"], var.size)', []),
        ('can(contains(["a"], null))', []),
    ],
)
def test_contains_is_gated_only_when_it_is_given_the_keyword_null(value, expected, tmp_path):
    files = {"main.tf": 'variable "size" {\n  default = null\n}\n' + DATA % f"input = {value}"}
    assert severities(tmp_path, files, "1.15.5", "contains-null") == expected


def test_an_import_with_no_instances_cannot_refer_to_its_own_target(tmp_path):
    block = "import {\n  for_each = %s\n  to = terraform_data.a\n  id = terraform_data.a.id\n}\n"
    for for_each, expected in (("{}", []), ("{ a = 1 }", ["error"])):
        files = {"main.tf": DATA % "" + block % for_each}
        assert severities(tmp_path, files, "1.9.0", "import-id-refers-to-target") == expected


@pytest.mark.parametrize(
    ("given", "flags", "expected"),
    [
        ('stage = "testing"', [], ["error"]),
        ('stage = "production"', [], []),
        ('other = "testing"', [], []),
        ('stage = "testing"', ["-var=stage=a"], []),
        ("stage = <<E\na\nE\n", [], ["warning"]),
    ],
)
def test_variables_in_tests_do_harm_only_where_they_change_a_value(tmp_path, given, flags, expected):
    main = (RULES / "test-variables-outside-tests/bad/main.tf").read_text()
    write_files(tmp_path, {"main.tf": main, "tests/terraform.tfvars": given})
    findings = engine_for(OPENTOFU, tmp_path, ["plan", *flags]).findings(parse_version("1.8.0"))
    assert [each.severity for each in findings if each.rule.id == "test-variables-outside-tests"] == expected


def test_before_1_1_a_target_narrows_validation_too(tmp_path):
    write_files(tmp_path, {"main.tf": 'output "o" {\n  value = endswith("a", "a")\n}\n'})
    engine = engine_for(TERRAFORM, tmp_path, ["plan", "-target=a.b"])
    found = [
        [each.severity for each in engine.findings(parse_version(release)) if each.hit.place]
        for release in ("0.15.5", "1.1.9")
    ]
    assert found == [["warning"], ["error"]]


@pytest.mark.parametrize("seed", seeds(12))
def test_a_sample_of_the_disarming_matrix(seed):
    rng = random.Random(seed)
    rules = [rule for rule in disarming.error_rules() if "servers" not in rule.fixture]
    rng.shuffle(rules)
    subject = next(subject for rule in rules for subject in disarming.subjects(rule))
    cases = list(disarming.cases(subject))
    for case in rng.sample(cases, min(len(cases), 3)):
        assert disarming.run(case).false_stops == [], str(case)


def test_the_matrix_finds_a_rule_that_stops_too_much():
    [rule] = [rule for rule in disarming.error_rules() if rule.id == "function-list"]
    careless = rule._replace(trigger=[{"anywhere": {"call": "list"}}])
    subject = next(disarming.subjects(careless))
    [case] = [case for case in disarming.cases(subject) if case.setting == "value-try"]
    assert "terraform validate" in disarming.run(case).false_stops


NEWER_CALL = "templatestring(local.template, {})"
IMPORTING = f'resource "terraform_data" "a" {{}}\nimport {{\n  to = terraform_data.a\n  id = {NEWER_CALL}\n}}\n'


@pytest.mark.parametrize(
    ("release", "block"),
    [
        ("terraform 1.7.5", IMPORTING),
        ("terraform 1.10.3", IMPORTING.replace(NEWER_CALL, 'base64gunzip("a")')),
        ("tofu 1.9.1", IMPORTING.replace(NEWER_CALL, 'ephemeralasnull("a")')),
    ],
    ids=["1.7.5", "1.10.3", "tofu"],
)
def test_a_newer_function_stops_just_the_commands_that_evaluate_it(box, release, block):
    command, version = release.split()
    box.have(release)
    box.write({"main.tf": 'locals {\n  template = "a"\n}\n' + block})
    for args in (["validate"], ["plan"], ["plan", "-destroy"], ["plan", "-refresh-only"]):
        fails = box.run(binaries.real(release), *args, status=None).returncode != 0
        said = box.run(command, *args, env={"TFWRAP_VERSION": version}, status=int(fails)).stderr
        assert ("was not run" in said) == fails, args
