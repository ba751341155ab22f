"""Triggers follow the fault, not the example."""

import json
import os
import random
import subprocess

import pytest

from tests import binaries
from tests.rules.fixtures import RULES, engine_for, write_files
from tfwrap.base.tools import OPENTOFU, TERRAFORM
from tfwrap.base.versions import parse_version

CONFIGURED = 'provider "null" {\n  version = "1"\n}\n'
EACH = 'resource "null_resource" "r" {\n  for_each = toset(["a"])\n}\n'


def call(name, *lines, source=None):
    return "".join(
        [f'module "{name}" {{\n  source = "./{source or name}"\n', *(f"  {line}\n" for line in lines), "}\n"]
    )


def findings(folder, release="1.15.5", args=None, tool=TERRAFORM):
    engine = engine_for(tool, folder, args)
    found = engine.findings(parse_version(release))
    assert engine.failures == {}
    return found


def summary(folder, *args, **options):
    return [
        f"{f.severity} {f.rule.id} {os.path.relpath(f.hit.place.file.path, folder)}"
        for f in findings(folder, *args, **options)
    ]


@pytest.mark.parametrize(
    ("root", "files", "expected"),
    [
        (call("a") + call("b", "count = 1"), {"a/m.tf": CONFIGURED}, "sibling-provider a/m.tf"),
        (
            call("a") + call("b", "depends_on = [module.a]"),
            {"a/m.tf": call("c"), "a/c/m.tf": CONFIGURED},
            "sibling-provider a/c/m.tf",
        ),
        (
            call("a") + call("b", "count = 1"),
            {"a/m.tf": 'provider "null" {\n  features {}\n}\n'},
            "sibling-provider a/m.tf",
        ),
        (call("a") + call("b", "depends_on = []"), {"a/m.tf": CONFIGURED}, None),
        (
            call("a") + call("b", "count = 1"),
            {"a/m.tf": 'provider "null" {}\nprovider "null" {\n  alias = "x"\n}\n'},
            None,
        ),
        (CONFIGURED + call("b", "count = 1"), {}, None),
        (call("a") + call("b"), {"a/m.tf": CONFIGURED, "b/m.tf": call("c", "count = 1"), "b/c/m.tf": ""}, None),
        (call("a"), {"a/m.tf": CONFIGURED + call("c", "for_each = {}")}, "provider-above-repeated-call a/m.tf"),
        (call("a", "count = 1") + call("b", "count = 1"), {"a/m.tf": CONFIGURED}, "provider-in-repeated-module a/m.tf"),
        (
            call("a") + call("again", "count = 1", source="a"),
            {"a/m.tf": CONFIGURED},
            "provider-in-repeated-module a/m.tf",
        ),
    ],
)
def test_which_of_the_three_provider_faults_it_is_on_1_2_0(tmp_path, root, files, expected):
    write_files(tmp_path, {"main.tf": root, "b/x.tf": ""} | files)
    assert summary(tmp_path, "1.2.0") == ([f"error {expected}"] if expected else [])
    assert bool(summary(tmp_path, "1.2.1")) == ("in-repeated" in str(expected))


@pytest.mark.parametrize(
    ("value", "computed"),
    [
        ("local.east", False),
        ('"local.east"', False),
        ('local["east"]', True),
        ("true ? local.east : local.east", True),
        ('"local.${local.side}"', True),
        ("local.chosen", True),
        ("local.east[local.side]", True),
    ],
)
@pytest.mark.parametrize(
    "use", [call("a", "providers = { local = %s }"), 'data "local_file" "a" {\n  provider = %s\n  filename = "a"\n}\n']
)
def test_computed_provider_references_agree_with_the_real_binary(tmp_path, value, use, computed):
    config = 'provider "local" {\n  alias = "east"\n}\nlocals {\n  side = "east"\n  east = 1\n  chosen = 1\n}\n'
    write_files(
        tmp_path, {"main.tf": config + use % value, "a/main.tf": 'data "local_file" "a" {\n  filename = "a"\n}\n'}
    )
    assert summary(tmp_path) == ["error computed-provider-reference main.tf"] * computed
    command = ["sh", "-c", '"$0" init && "$0" validate', binaries.real("1.15.5")]
    done = subprocess.run(command, cwd=tmp_path, env=binaries.environment(tmp_path), capture_output=True)
    assert done.returncode == computed


def test_opentofu_may_index_a_provider(tmp_path):
    write_files(tmp_path, {"main.tf": call("a", "providers = { aws = aws.by_region[each.key] }")})
    assert summary(tmp_path, "1.11.4", tool=OPENTOFU) == []


@pytest.mark.parametrize(
    ("body", "severities"),
    [
        ("input = %s", ["error"]),
        ("count = 0\n  input = %s", []),
        ("input = %s\n  lifecycle {\n    enabled = false\n  }", []),
        ('provisioner "local-exec" {\n    command = %s[0]\n  }', ["warning"]),
    ],
)
def test_an_error_needs_the_expression_to_be_evaluated(tmp_path, body, severities):
    write_files(
        tmp_path, {"main.tf": EACH + 'resource "terraform_data" "d" {\n  %s\n}\n' % (body % "null_resource.r[*].id")}
    )
    assert [finding.severity for finding in findings(tmp_path, "1.11.5", ["plan"], OPENTOFU)] == severities


@pytest.mark.parametrize(
    ("expression", "severity"),
    [
        ("null_resource.r[*].id", "error"),
        ("null_resource.r.*.id[0]", "error"),
        ("local.all[*].id", "error"),
        ("module.m[*].o", "error"),
        ("data.null_data_source.d[*].id", "error"),
        ('"x${join(",", null_resource.r[*].id)}"', "error"),
        ("null_resource.r[*]", None),
        ("null_resource.r[*].a", None),
        ('null_resource.r["a"][*].id', None),
        ("values(null_resource.r)[*].id", None),
        ("try(null_resource.r[*].id, [])", None),
        ("false ? null_resource.r[*].id : []", None),
        ("[for null_resource in [{ r = { id = 1 } }] : null_resource.r[*].id]", None),
        ('timestamp() == "" ? null_resource.r[*].id : []', "warning"),
    ],
)
def test_splats_agree_with_the_real_binary(tmp_path, expression, severity):
    config = EACH + 'data "null_data_source" "d" {\n  for_each = { a = 1 }\n}\n' + call("m", "for_each = { a = 1 }")
    config += f'locals {{\n  all = null_resource.r\n}}\noutput "o" {{\n  value = {expression}\n}}\n'
    write_files(tmp_path, {"main.tf": config, "m/m.tf": 'output "o" {\n  value = 1\n}\n'})
    found = findings(tmp_path, args=["plan"])
    assert [finding.severity for finding in found] == [severity] * bool(severity)
    assert all("values(" in finding.hit.workaround for finding in found)
    for args in (["init"], ["plan"]):
        done = subprocess.run(
            [binaries.real("1.15.5"), *args], cwd=tmp_path, env=binaries.environment(tmp_path), capture_output=True
        )
    assert done.returncode == (severity == "error")


def test_a_fault_at_plan_time_is_only_a_warning_where_it_may_not_be_reached():
    folder = RULES / "splat-on-for-each/bad"
    for args, severities in ((["plan"], ["error"]), (["validate"], []), (["plan", "-target=a.b"], ["warning"])):
        assert [finding.severity for finding in findings(folder, args=args)] == severities


def test_a_cycle_is_given_in_order_with_a_place_for_each_hop():
    (finding,) = findings(RULES / "module-value-cycle/bad")
    assert [(place.file.path.partition("bad/")[2], place.line, text) for place, text in finding.hit.related] == [
        ("main.tf", 3, "module.cluster.var.role uses module.access.output.role"),
        ("access/main.tf", 8, "module.access.output.role uses module.access.null_resource.role"),
        ("access/main.tf", 4, "module.access.null_resource.role uses module.access.var.issuer"),
        ("main.tf", 8, "module.access.var.issuer uses module.cluster.output.issuer"),
        ("cluster/main.tf", 8, "module.cluster.output.issuer uses module.cluster.null_resource.cluster"),
        ("cluster/main.tf", 4, "module.cluster.null_resource.cluster uses module.cluster.var.role"),
    ]


def tangle(rng):
    def child():
        text = 'variable "x" {\n  default = 1\n}\nvariable "y" {\n  default = 1\n}\n'
        used = rng.choice(("var.x", "var.y", "1"))
        text += f'resource "null_resource" "r" {{\n  triggers = {{ t = jsonencode({used}) }}\n}}\n'
        return text + "".join(
            f'output "{o}" {{\n  value = {rng.choice(("var.x", "null_resource.r.id", "1"))}\n}}\n' for o in "pq"
        )

    def reference():
        forms = ["module.a.p", "module.a.q", "module.b[0].p", "module.b[0].q", "local.l", "null_resource.top.id"] * 2
        return rng.choice([*forms, "module.a", "module.b[*].p", "module.b[local.zero].q", *["1"] * 8])

    def waits(target):
        return f"depends_on = [{target}]" if rng.random() < 0.15 else ""

    root = call("a", f"x = {reference()}", f"y = {reference()}", waits("module.b"))
    root += call("b", "count = 1", f"x = {reference()}", waits("null_resource.top"))
    root += f"locals {{\n  zero = 0\n  l = {rng.choice(('module.a.p', 'module.b[0].q', '1'))}\n}}\n"
    root += (
        f'resource "null_resource" "top" {{\n  triggers = {{ t = jsonencode(local.l) }}\n  {waits("module.a")}\n}}\n'
    )
    return {"main.tf": root, "a/main.tf": child(), "b/main.tf": child()}


@pytest.mark.parametrize("release", ["0.13.7", "1.5.7", "1.15.5", "tofu 1.11.5"])
def test_generated_cycles_agree_with_the_real_binary(tmp_path, release):
    rng = random.Random(release)
    outcomes = []
    for index in range(40):
        write_files(tmp_path, files := tangle(rng))
        for args in [["init"]] * (index == 0) + [["validate", "-json"]]:
            done = subprocess.run(
                [binaries.real(release), *args], cwd=tmp_path, env=binaries.environment(tmp_path), capture_output=True
            )
        summaries = [each["summary"] for each in json.loads(done.stdout)["diagnostics"]]
        cyclic = any(text.startswith(("Cycle", "Self reference")) for text in summaries)
        found = findings(tmp_path, release.split()[-1], tool=OPENTOFU if " " in release else TERRAFORM)
        assert any("cycle" in finding.rule.id for finding in found) == cyclic, (files, summaries)
        outcomes.append(cyclic)
    assert 5 < sum(outcomes) < 35


@pytest.mark.parametrize(
    "files",
    [
        {"main.tf": 'locals {\n  i = -1\n  j = local.i\n}\noutput "o" {\n  value = element(["a", "b"], local.j)\n}\n'},
        {
            "main.tf": call("m", "i = 1 - 2"),
            "m/m.tf": 'variable "i" {}\noutput "o" {\n  value = element(["a", "b"], var.i)\n}\n',
        },
        {
            "main.tf": 'variable "i" {}\noutput "o" {\n  value = element(["a", "b"], var.i)\n}\n',
            "a.auto.tfvars": "i = -1\n",
        },
        {
            "main.tf": 'output "o" {\n  value = 1\n}\n',
            "override.tf": 'output "o" {\n  value = element(["a", "b"], -1)\n}\n',
        },
        {"main.tf.json": json.dumps({"output": {"o": {"value": '${element(["a", "b"], -1)}'}}})},
    ],
)
def test_a_trigger_follows_locals_variables_overrides_and_json(tmp_path, files):
    write_files(tmp_path, files)
    assert [line.rpartition(" ")[0] for line in summary(tmp_path, "1.11.2")] == ["error element-negative-index"]


def test_what_an_override_replaces_is_not_judged(tmp_path):
    files = {
        "main.tf": 'output "o" {\n  value = element(["a", "b"], -1)\n}\n',
        "override.tf": 'output "o" {\n  value = 1\n}\n',
    }
    assert summary(write_files(tmp_path, files), "1.11.2") == []
