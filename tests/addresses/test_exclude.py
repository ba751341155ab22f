"""-exclude on Terraform, for what the generated projects lack. OpenTofu's own flag is the reference."""

import json
import shutil

import pytest

from tests.addresses import projects
from tests.support.files import write_files
from tfwrap.addresses import exclusion
from tfwrap.base.tools import TERRAFORM
from tfwrap.base.world import World
from tfwrap.project.session import Session
from tfwrap.workflows.call import decide

BASE = 'resource "terraform_data" "x" { input = "x" }\nresource "terraform_data" "free" {}\n'
CHILD = """variable "v" { default = "" }
resource "terraform_data" "uses" { input = var.v }
resource "terraform_data" "other" {}
output "plain" { value = terraform_data.other.input }
"""
CALL = 'module "m" {\n  source = "./m"\n  v = terraform_data.x.input\n}\n'
TLS = 'terraform {\n  required_providers {\n    NAME = { source = "hashicorp/tls" }\n  }\n}\n'
KEY = 'resource "tls_private_key" "k" {\n  algorithm = "ED25519"\n  provider = NAME\n}\n'
PROVIDER = 'provider "NAME" {\n  proxy { from_env = terraform_data.x.input == "" }\n}\n'


def resource(body):
    return f'resource "terraform_data" "y" {{\n{body}\n}}\n'


WAYS_TO_DEPEND = {
    "replace_triggered_by": resource("lifecycle { replace_triggered_by = [terraform_data.x] }"),
    "precondition": resource(
        'lifecycle {\nprecondition {\ncondition = terraform_data.x.input != ""\nerror_message = "No."\n}\n}'
    ),
    "provisioner": resource('provisioner "local-exec" { command = "true ${terraform_data.x.input}" }'),
    "heredoc": resource("input = <<E\n%{ for each in [terraform_data.x.input] }${each}%{ endfor }\nE"),
    "object key": resource("input = { (terraform_data.x.input) = 1 }"),
    "count": resource("count = length(terraform_data.x.input)"),
    "resource prefix": resource("input = resource.terraform_data.x.input"),
    "a name that hides it": resource("input = [for terraform_data in [{ x = 1 }] : terraform_data.x]"),
    "a local named provider": "locals { provider = terraform_data.x.input }\n" + resource("input = local.provider"),
    "an escaping block": CALL.replace("v = terraform_data.x.input", "_ { v = terraform_data.x.input }"),
    "one output": CALL + resource("input = module.m.plain"),
    "the whole module": CALL + resource('input = module.m["plain"]'),
    "parentheses": CALL + resource("input = (module.m).plain"),
    "validation": 'variable "v" {\ndefault = 1\nvalidation {\n'
    + 'condition = var.v != terraform_data.x.input\nerror_message = "No."\n}\n}\n'
    + resource("input = var.v"),
    "import": resource("") + "import {\nto = terraform_data.y\nid = terraform_data.x.input\n}\n",
    "check": 'check "c" {\nassert {\ncondition = terraform_data.x.input != ""\nerror_message = "No."\n}\n}\n'
    + resource(""),
    "json": {"y.tf.json": json.dumps({"resource": {"terraform_data": {"y": {"depends_on": ["terraform_data.x"]}}}})},
    "override": {"y.tf": resource(""), "y_override.tf": resource("input = terraform_data.x.input")},
    "a provider under another name": {
        "y.tf": (TLS + PROVIDER).replace("NAME", "mine") + 'module "n" { source = "./n" }\n',
        "n/main.tf": (TLS + KEY).replace("NAME", "theirs"),
    },
    "a provider that a child has of its own": {
        "y.tf": (TLS + PROVIDER).replace("NAME", "tls") + 'module "n" { source = "./n" }\n',
        "n/main.tf": (TLS + KEY).replace("NAME", "tls") + 'provider "tls" {\n  proxy { from_env = false }\n}\n',
    },
}


def planned_by_opentofu(project, *args):
    twin = project.box.root / "twin"
    shutil.rmtree(twin, ignore_errors=True)
    shutil.copytree(project.box.project, twin, ignore=shutil.ignore_patterns(".terraform*"))
    assert projects.run("tofu 1.11.5", twin, "init").returncode == 0
    result = projects.run("tofu 1.11.5", twin, "plan", "-json", *args)
    assert result.returncode == 0, result.stdout
    return {address for address, _ in projects.changes(result.stdout) if not address.startswith("output.")}


@pytest.mark.parametrize("way", WAYS_TO_DEPEND)
def test_each_way_to_depend(local, way):
    files = WAYS_TO_DEPEND[way]
    local.box.write({"main.tf": BASE, "m/main.tf": CHILD} | (files if isinstance(files, dict) else {"y.tf": files}))
    local.bare("init")
    planned = local.planned("-exclude=terraform_data.x")
    assert planned == planned_by_opentofu(local, "-exclude=terraform_data.x")
    assert "terraform_data.free" in planned and "terraform_data.x" not in planned


def test_an_action_that_refers_to_what_is_excluded_keeps_its_resource_out(local):
    local.use("1.15.5")
    action = 'action "local_command" "a" {\n  config { command = terraform_data.x.input }\n}\n'
    trigger = "lifecycle {\naction_trigger {\nevents = [after_create]\nactions = [action.local_command.a]\n}\n}"
    local.box.write({"main.tf": BASE + action + resource(trigger)})
    local.bare("init")
    assert local.planned("-exclude=terraform_data.x") == {"terraform_data.free"}


def test_a_resource_with_no_keys_is_excluded_in_every_instance_of_its_module_but_not_from_destroy(local):
    local.box.write({"main.tf": 'module "m" {\n  source = "./m"\n  count = 2\n}\n', "m/main.tf": CHILD})
    local.bare("init")
    flag = "-exclude=module.m.terraform_data.uses"
    assert (
        local.planned(flag) == planned_by_opentofu(local, flag) == {f"module.m[{n}].terraform_data.other" for n in "01"}
    )
    local.apply({})
    assert len(planned_by_opentofu(local, "-destroy", flag)) == 4
    assert "-exclude='module.m[0].terraform_data.uses'" in local.stopped("destroy", flag).stderr


@pytest.mark.parametrize("release", ["1.3.9", "1.15.5"])
def test_each_command_and_a_saved_plan(local, release):
    local.use(release)
    config = 'resource "null_resource" "a" {}\nresource "null_resource" "b" { depends_on = [null_resource.a] }\n'
    local.box.write({"main.tf": config + 'resource "null_resource" "c" {}\n'})
    local.run("init")
    assert "null_resource.b" in local.run("plan", "-out=plan", "-exclude", "null_resource.a").stderr
    local.run("apply", "plan")
    assert local.objects() == {"null_resource.c"}
    local.run("apply", "-auto-approve", env={"TF_CLI_ARGS_apply": "-exclude=null_resource.b"})
    assert local.objects() == {"null_resource.a", "null_resource.c"}
    local.run("apply", "-auto-approve")
    for command in (["refresh"], ["apply", "-refresh-only", "-auto-approve"]):
        refreshed = local.run(*command, "-exclude=null_resource.a", "-no-color").stdout
        assert [line.split(":")[0] for line in refreshed.splitlines() if "Refreshing" in line] == ["null_resource.c"]
    local.run("destroy", "-auto-approve", "-exclude=null_resource.b")
    assert local.objects() == {"null_resource.a", "null_resource.b"}
    assert "leaves nothing" in local.stopped("destroy", "-auto-approve", "-exclude=null_resource.b").stderr
    assert "leaves nothing" in local.stopped("plan", "-exclude=null_resource.a,null_resource.c").stderr


def test_a_dependency_that_the_state_does_not_know_yet_does_not_take_the_excluded_object_with_it(local):
    user = 'resource "terraform_data" "user" { depends_on = [terraform_data.y] }\n'
    local.apply({"main.tf": BASE + user + resource("")})
    local.box.write({"main.tf": BASE + user + resource("depends_on = [terraform_data.x]")})
    others = [f"-target=terraform_data.{name}" for name in ("x", "free", "user")]
    assert "terraform_data.y" in local.planned("-destroy", *others)
    planned = local.planned("-destroy", "-exclude=terraform_data.y")
    assert planned == planned_by_opentofu(local, "-destroy", "-exclude=terraform_data.y")
    assert "terraform_data.y" not in planned


def test_outputs_of_what_is_left_are_planned(local):
    config = BASE + resource("count = 1") + 'output "o" { value = [terraform_data.free.input, 1] }\n'
    local.box.write({"main.tf": config + 'output "p" { value = [terraform_data.x.input, 1] }\n'})
    found = projects.changes(local.run("plan", "-json", "-exclude=terraform_data.x").stdout)
    assert {address for address, _ in found if address.startswith("output.")} == {"output.o"}


@pytest.mark.parametrize(
    ("files", "flags", "why"),
    [
        (
            {"y.tf": resource("for_each = toset([terraform_data.x.input])")},
            ['y["x"]'],
            "keys of terraform_data.y are not known",
        ),
        ({"y.tf": 'module "far" {\n  source = "example.invalid/a/b/c"\n}\n'}, ["x"], "module.far is not installed"),
        ({"y.tf": "resource {{"}, ["x"], "Missing type for resource"),
        ({"y.tf": resource(f"input = {'[' * 200}terraform_data.x{']' * 200}")}, ["x"], "cannot read"),
        (
            {"main.tf": resource("") + "moved {\nfrom = terraform_data.x\nto = terraform_data.y\n}\n"},
            ["y"],
            "has yet to move",
        ),
        ({}, ["x", "-target=terraform_data.free"], "cannot be used together"),
        ({}, ["x,"], "an empty address"),
        ({}, ["x", "-exclude-file=absent"], "no such file"),
    ],
)
def test_it_stops_and_says_why_when_it_cannot_be_sure(local, files, flags, why):
    local.apply({"main.tf": BASE})
    local.box.write(files)
    first, *others = flags
    assert why in local.stopped("apply", "-auto-approve", f"-exclude=terraform_data.{first}", *others).stderr


def test_a_deposed_object_that_no_target_can_separate_stops_it(local):
    local.apply({"main.tf": BASE + resource("depends_on = [terraform_data.x]")})
    state = json.loads((local.box.project / "terraform.tfstate").read_text())
    instances = state["resources"][-1]["instances"]
    instances.append(instances[0] | {"deposed": "00000001"})
    local.box.write({"terraform.tfstate": json.dumps(state)})
    assert "deposed" in local.stopped("plan", "-exclude=terraform_data.x").stderr
    assert local.planned("-exclude=terraform_data.y") == set()
    assert local.planned("-exclude=terraform_data.free") == {"terraform_data.y"}


def test_an_empty_file_of_targets_never_means_everything_on_terraform(local):
    local.box.write({"main.tf": BASE, "list": "# none today\n"})
    assert "would select everything" in local.stopped("apply", "-auto-approve", "-target-file=list").stderr


def test_a_fault_in_tfwrap_leaves_the_flag_for_the_binary_to_refuse(local, monkeypatch):
    write_files(local.box.project, {"main.tf": BASE})
    monkeypatch.setattr(exclusion, "targets_for", None)
    args = ["apply", "-auto-approve", "-exclude=terraform_data.x"]
    decision = decide(Session(World(local.box.environment(), str(local.box.project))), TERRAFORM, args)
    assert decision.addresses.words == [0, 1, 2]
    assert "not defined: -exclude" in projects.run(local.release, local.box.project, *args).stderr


def test_an_excluded_module_instance_that_is_gone_stops_it_as_no_flag_keeps_it_out_of_the_plan(local):
    call = 'module "m" {\n  source = "./m"\n  count = N\n}\n'
    local.apply({"main.tf": call.replace("N", "2"), "m/main.tf": CHILD})
    local.box.write({"main.tf": call.replace("N", "1")})
    gone = {"module.m[1].terraform_data.uses", "module.m[1].terraform_data.other"}
    assert planned_by_opentofu(local, "-exclude=module.m[1]") == local.planned("-target=module.m[0]") == gone
    assert "no longer have the module instance" in local.stopped("plan", "-exclude=module.m[1]").stderr


def test_a_move_is_kept_if_it_can_be_and_stops_it_if_it_must_be_left_out(local):
    local.apply({"main.tf": BASE + 'resource "terraform_data" "old" {}\n'})
    move = "moved {\n  from = terraform_data.old\n  to = terraform_data.y\n}\n"
    local.box.write({"main.tf": BASE + move + resource("input = terraform_data.x.input")})
    assert "apply the move first" in local.stopped("plan", "-exclude=terraform_data.x").stderr
    assert local.planned("-exclude=terraform_data.free") == {"terraform_data.y"}


def test_a_release_whose_graph_is_older_is_refused(local):
    local.use("0.13.7")
    local.box.write({"main.tf": 'resource "null_resource" "a" {}\n'})
    assert "only from 1.1" in local.stopped("plan", "-exclude=null_resource.a").stderr
