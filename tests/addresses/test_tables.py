"""Every row of the tables in docs/reference/addresses.md, on the applied project."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

import pexpect
import pytest

from tests.support import binaries

PROJECT = Path(__file__).with_name("project")
SERVER = "module.gateway.module.proxy.null_resource.server"
LEGACY = {
    "main.tf": 'module "gateway" {\n  source = "./gateway"\n}\n\n'
    'resource "null_resource" "web" {\n  count = "${1 + 1}"\n'
    '  triggers {\n    a = "${format("%d", count.index)}"\n  }\n}\n\n'
    'resource "null_resource" "one" {\n  count = 1\n}\n',
    "gateway/main.tf": 'module "proxy" {\n  source = "./proxy"\n}\noutput "o" {\n  value = "x"\n}\n',
    "gateway/proxy/main.tf": 'resource "null_resource" "server" {}\n',
}


@pytest.fixture(scope="module")
def applied(tmp_path_factory):
    folder = tmp_path_factory.mktemp("applied")
    shutil.copytree(PROJECT, folder / "project")
    for args in (["init"], ["apply", "-auto-approve"]):
        command = [binaries.real("1.15.5"), *args]
        subprocess.run(
            command, cwd=folder / "project", env=binaries.environment(folder), check=True, capture_output=True
        )
    return folder / "project"


@pytest.fixture
def sent(box, applied):
    """The arguments that reach a stand-in, and what tfwrap said."""
    box.copy(PROJECT, pin="1.15.5")
    shutil.copy(applied / "terraform.tfstate", box.project)
    box.have("1.15.5", "1.5.7", "tofu 1.11.5", real=False)

    def run(*args, command="terraform", **options):
        result = box.run(command, *args, **options)
        return result.stdout.splitlines()[1:], result.stderr

    return run


@pytest.mark.parametrize(
    "address",
    [
        "module.gateway.module.proxy",
        "module.gateway.null_resource.route",
        "resource.null_resource.web",
        "module.pool",
        'module.pool["eu.west"].null_resource.node',
        'null_resource.zone[ "\\u0061" ] # comment',
        "null_resource.web[1.0]",
    ],
)
def test_unchanged(sent, address):
    assert sent("plan", "-target", address) == (["plan", "-target", address], "")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("module.gateway.proxy", ["module.gateway.module.proxy"]),
        ("module.gateway.proxy.null_resource.server", [SERVER]),
        ("gateway", ["module.gateway"]),
        ("gateway.proxy", ["module.gateway.module.proxy"]),
        *(
            (f"module.pool{key}", ['module.pool["blue"]'])
            for key in ("[blue]", "['blue']", '[\\"blue\\"]', "[“blue”]", ".blue")
        ),
        ("module.pool[eu.west]", ['module.pool["eu.west"]']),
        ("pool.eu.west.null_resource.node", ['module.pool["eu.west"].null_resource.node']),
        ("null_resource.web.0", ["null_resource.web[0]"]),
        ("null_resource.zone[two words]", ['null_resource.zone["two words"]']),
        ("null_resource.web,module.gateway", ["null_resource.web", "module.gateway"]),
        ("gateway, module.pool[blue],", ["module.gateway", 'module.pool["blue"]']),
    ],
)
def test_rewritten(sent, typed, meant):
    args, said = sent("plan", f"-target={typed}", "-lock=false")
    assert args == ["plan", *(f"-target={each}" for each in meant), "-lock=false"]
    assert shlex.split(said)[-len(meant) :] == args[1:-1]


@pytest.mark.parametrize(
    ("args", "lines"),
    [
        (["plan", "-target=module.gatewy"], ["-target=module.gateway"]),
        (["plan", "-target=modle.pool"], ["-target=module.pool"]),
        (["plan", "-target=Null_Resource.web"], ["-target=null_resource.web"]),
        (["plan", "-target=null_resource.server"], [f"-target={SERVER}"]),
        (["plan", "-target=module.gateway[0]"], ["-target=module.gateway"]),
        (["plan", '-target=module.pool["green"]'], ['-target=module.pool["blue"]', '-target=module.pool["eu.west"]']),
        (["plan", "-target=module.pool[green]"], ['-target=module.pool["blue"]', '-target=module.pool["eu.west"]']),
        (
            ["apply", "-json", "-target=null_resource.web[5]"],
            ["-target=null_resource.web[0]", "-target=null_resource.web[1]"],
        ),
        (
            ["destroy", "-target=module.pool.null_resource.node"],
            [f'-target=module.pool["{key}"].null_resource.node' for key in ("blue", "eu.west")],
        ),
        (["plan", "-target=null_resource.web,module.gatewy"], ["-target=module.gateway"]),
        (["plan", '-target=null_resource.web["0"]'], ["-target=null_resource.web[0]"]),
        (["plan", "-target=null_resource.zone[0]"], ['-target=null_resource.zone["0"]']),
        (["state", "mv", "null_resource.web[0]", "null_resource.new[x]"], ['null_resource.new["x"]']),
        (["plan", "-target="], []),
        (["plan", "-target=,"], []),
        (["plan", "-replace=null_resource.web"], ["-replace=null_resource.web[0]", "-replace=null_resource.web[1]"]),
        (["plan", "-replace=module.gateway.module.proxy"], [f"-replace={SERVER}"]),
        (
            ["taint", "null_resource.web"],
            ["terraform taint null_resource.web[0]", "terraform taint null_resource.web[1]"],
        ),
        (
            ["untaint", "module.gateway"],
            [
                "terraform untaint module.gateway.null_resource.route",
                "terraform untaint module.gateway.module.null_resource.null_resource.node",
                f"terraform untaint {SERVER}",
            ],
        ),
        (["state", "rm", "module.gatewy"], ["module.gateway"]),
    ],
)
def test_stopped_with_suggestions_that_can_be_pasted(sent, args, lines):
    ran, said = sent(*args, status=1)
    assert ran == []
    assert sorted(" ".join(shlex.split(line)) for line in said.splitlines() if line.startswith("    ")) == sorted(lines)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (
            "plan --target=gateway -target gateway.proxy",
            "plan -target=module.gateway -target=module.gateway.module.proxy",
        ),
        ("plan -var x=-target=a -- -target=gateway", None),
        ("apply -replace null_resource.web.1", "apply -replace=null_resource.web[1]"),
        ("taint -module=gateway.proxy null_resource.server", f"taint {SERVER}"),
        ("untaint -module gateway.proxy -lock=false null_resource.server", f"untaint -lock=false {SERVER}"),
        ("taint null_resource.web.0", "taint null_resource.web[0]"),
        ("taint -allow-missing null_resource.gone", None),
        ("import null_resource.zone[a] gateway", "import 'null_resource.zone[\"a\"]' gateway"),
        ("state list gateway pool.blue", "state list module.gateway 'module.pool[\"blue\"]'"),
        ("state show gateway.proxy.null_resource.server", f"state show {SERVER}"),
        ("state rm -dry-run null_resource.web.1", "state rm -dry-run null_resource.web[1]"),
        ("state mv gateway module.elsewhere", "state mv module.gateway module.elsewhere"),
        ("state mv null_resource.web[0] gateway.proxy", None),
        (
            "state mv null_resource.web[0] null_resource.zone[a]",
            "state mv null_resource.web[0] 'null_resource.zone[\"a\"]'",
        ),
    ],
)
def test_each_command_and_way_of_writing_a_flag(sent, typed, meant):
    assert sent(*shlex.split(typed))[0] == shlex.split(meant or typed)


def test_a_prefix_that_the_release_refuses_is_dropped(sent):
    ran, _ = sent("plan", "-target=resource.null_resource.web", env={"TFWRAP_VERSION": "1.5.7"})
    assert ran == ["plan", "-target=null_resource.web"]


def test_opentofus_exclude(sent):
    options = {"command": "tofu", "env": {"TFWRAP_VERSION": "1.11.5"}}
    assert sent("plan", "-exclude=gateway", **options)[0] == ["plan", "-exclude=module.gateway"]
    assert "-exclude=module.gateway" in sent("apply", "-exclude=module.gatewy", status=1, **options)[1]


def test_output_module_says_how_to_read_a_childs_output(sent):
    assert 'output "gateway" { value = module.gateway }' in sent("output", "-module=gateway", status=1)[1]


def test_flags_inside_variables_are_repaired_there(box, applied):
    shutil.copytree(applied, box.project, dirs_exist_ok=True, symlinks=True)
    box.have("1.15.5")
    env = {"TF_CLI_ARGS_plan": "-no-color  -target 'null_resource.zone[two words]'", "TF_CLI_ARGS": "-target=pool.blue"}
    for _ in range(3):
        plan = box.terraform("plan", "-destroy", env=env | {"TFWRAP_VERSION": "1.15.5"}).stdout
        assert "2 to destroy" in plan


def test_what_only_the_state_has_can_be_targeted_in_its_own_workspace(box, sent):
    box.write({"main.tf": ""})
    assert sent("destroy", "-target=module.gateway") == (["destroy", "-target=module.gateway"], "")
    assert sent("destroy", "-target=pool[blue]")[0] == ["destroy", '-target=module.pool["blue"]']
    sent("destroy", "-target=module.gateway", env={"TF_WORKSPACE": "other"}, status=1)
    box.write({".terraform/environment": "other"})
    box.write({"terraform.tfstate.d/other/terraform.tfstate": (box.project / "terraform.tfstate").read_text()})
    (box.project / "terraform.tfstate").rename(box.project / "named")
    sent("destroy", "-target=module.gateway")
    sent("destroy", "-state=named", "-target=module.gateway", env={"TF_WORKSPACE": "default"})


def test_moved_removed_and_import_blocks_name_things(box, sent):
    blocks = "moved {\n  from = null_resource.old\n  to = null_resource.web\n}\nremoved {\n  from = module.gone\n}\n"
    blocks += "moved {\n  from = module.gateway\n  to = module.door\n}\n"
    box.write({"main.tf": blocks + 'import {\n  to = null_resource.new["a"]\n  id = "a"\n}\n'})
    for address in ("module.gateway", 'null_resource.new["a"]', "module.door.null_resource.route"):
        assert sent("plan", f"-target={address}") == (["plan", f"-target={address}"], "")
    for address in ("module.door.null_resource.other", "null_resource.old", "module.gone"):
        sent("plan", f"-target={address}", status=1)


@pytest.mark.parametrize(
    "files",
    [
        {"backend.tf": 'terraform {\n  backend "s3" {}\n}\n'},
        {"backend.tf": "terraform {\n  cloud {}\n}\n"},
        {".terraform/terraform.tfstate": json.dumps({"backend": {"type": "s3", "config": {}}})},
        {"terraform.tfstate": '{"encrypted_data": "AAAA"}'},
        {"broken.tf": "resource {{"},
    ],
)
def test_where_it_cannot_know_it_warns_and_runs_as_typed(box, sent, files):
    box.write(files)
    for address in ("module.gatewy", "gateway.proxy"):
        ran, said = sent("plan", f"-target={address}")
        assert (ran, "warning" in said) == (["plan", f"-target={address}"], True)
    assert sent("plan", "-target=module.pool[blue]")[0] == ["plan", '-target=module.pool["blue"]']
    # The state could have a resource named proxy.
    assert "    -target=module.gateway.module.proxy\n" in sent("plan", "-target=module.gateway.proxy", status=1)[1]
    assert """    'old.one["a"]'\n""" in sent("state", "rm", "old.one[a]", status=1)[1]


def test_keys_come_from_variables_where_those_are_plain_and_are_otherwise_unknown(box, sent):
    config = 'variable "names" {\n  type = set(string)\n  default = ["default"]\n}\n'
    config += 'resource "null_resource" "v" {\n  for_each = var.names\n}\n'
    box.write({"more.tf": config + 'resource "null_resource" "u" {\n  for_each = fileset(".", "*")\n}\n'})
    box.write({"x.tfvars": '\ufeff# note\r\nnames = ["file"]\r\n', "x.tfvars.json": '{"names": ["json"]}'})
    for key, args, env in (
        ("default", [], {}),
        ("env", [], {"TF_VAR_names": '["env"]'}),
        ("flag", ["-var-file=x.tfvars", "-var", 'names=["flag"]'], {"TF_VAR_names": '["env"]'}),
        ("file", ["-var", 'names=["flag"]', "-var-file=x.tfvars"], {}),
        ("json", ["-var-file=x.tfvars.json"], {}),
    ):
        assert sent("plan", *args, f'-target=null_resource.v["{key}"]', env=env)[1] == ""
        assert key in sent("plan", *args, '-target=null_resource.v["other"]', env=env, status=1)[1]
    assert "warning" in sent("plan", "-var-file=/dev/stdin", '-target=null_resource.v["other"]')[1]
    ran, said = sent("plan", "-target=null_resource.u[any]")
    assert (ran, "keys depend on values" in said) == (["plan", '-target=null_resource.u["any"]'], True)


def test_two_readings_stop_the_command(box, sent):
    box.write(
        {
            "more.tf": 'module "null_resource" {\n  source = "./n"\n}\n',
            "n/main.tf": 'module "web" {\n  source = "../worker"\n}\n',
        }
    )
    box.write({"gateway/more.tf": 'resource "proxy" "null_resource" {}\n'})
    box.write({"gateway/proxy/more.tf": 'module "null_resource" {\n  source = "../../worker"\n}\n'})
    assert sent("plan", "-target=null_resource.web")[1] == ""
    assert "more than one way" in sent("plan", "-target=gateway.proxy.null_resource", status=1)[1]


def test_on_0_11_taint_takes_the_form_of_its_day(box):
    box.have("0.11.14")
    box.write(LEGACY | {".terraform-version": "0.11.14"})
    box.terraform("init")
    assert box.terraform("apply", "-auto-approve").stderr == ""
    for args, rewritten in (
        ([SERVER], True),
        (["-module=gateway.proxy", "null_resource.server"], False),
        (["null_resource.web[0]"], True),
        (["null_resource.web.1"], False),
        (["null_resource.one[0]"], True),
        (["null_resource.one"], False),
    ):
        for command in ("taint", "untaint"):
            assert ("tfwrap: reading" in box.terraform(command, *args).stderr) == rewritten
    assert "1 to destroy" in box.terraform("plan", "-destroy", "-no-color", "-target=gateway.proxy").stdout
    assert "takes no pattern" in box.terraform("state", "rm", "null_resource.w*", status=1).stderr
    assert box.terraform("output", "-module=gateway", "o").stdout == "x\n"
    assert "terraform taint null_resource.web.1" in box.terraform("taint", "null_resource.web", status=1).stderr


def test_targets_lists_what_exists(box, sent):
    assert box.tfwrap("targets", "pool").stdout.split() == [
        "module.pool",
        *(f'module.pool["{key}"]{rest}' for key in ("blue", "eu.west") for rest in ("", ".null_resource.node")),
    ]
    assert box.tfwrap("targets", "*.web[?]").stdout.split() == ["null_resource.web[0]", "null_resource.web[1]"]


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("terraform plan -target=module.gateway.module.p", ["module.gateway.module.proxy", SERVER]),
        ("terraform apply -replace null_resource.w", ["null_resource.web[0]", "null_resource.web[1]"]),
        ('terraform taint null_resource.zone\\[\\"t', ['null_resource.zone["two words"]']),
        (
            "terraform state rm module.pool",
            [
                "module.pool",
                *(f'module.pool["{k}"]{r}' for k in ("blue", "eu.west") for r in ("", ".null_resource.node")),
            ],
        ),
    ],
)
def test_completion_offers_addresses_as_the_shell_must_be_given_them(box, sent, line, offered):
    output = box.terraform("terraform", env={"COMP_LINE": line, "COMP_POINT": len(line)}).stdout
    assert sorted(shlex.split(output)) == sorted(offered)


def test_the_binarys_own_completion_works_and_never_downloads(box):
    box.write({".terraform-version": "1.9.8"})
    env = {"COMP_LINE": "terraform vali"}
    assert (box.terraform("terraform", "vali", env=env).stdout, box.mirror.requests) == ("", [])
    box.have("1.9.8")
    assert box.terraform("terraform", "vali", env=env).stdout == "validate\n"


def test_a_sensitive_value_is_never_offered_as_a_key(box, sent):
    config = 'variable "s" {\n  sensitive = true\n  default = "hunter2"\n}\n'
    box.write({"more.tf": config + 'resource "null_resource" "s" {\n  for_each = toset([var.s])\n}\n'})
    assert "hunter2" not in sent("plan", '-target=null_resource.s["x"]')[1] + box.tfwrap("targets").stdout


@pytest.mark.parametrize("release", ["0.12.31", "0.13.7", "1.3.9", "1.15.5", "tofu 1.9.1"])
def test_repaired_commands_work_on_real_binaries(box, release):
    box.have(release)
    command, _, version = release.rpartition(" ")
    box.write(LEGACY | {"main.tf": LEGACY["main.tf"].replace("triggers {", "triggers = {")})
    box.env["TFWRAP_VERSION"] = version
    for line, expected in (
        ("init", ""),
        ("apply -auto-approve -target=gateway.proxy,null_resource.web.1", "2 added"),
        ("taint -module=gateway.proxy null_resource.server", SERVER),
        ("untaint gateway.proxy.null_resource.server", SERVER),
        ("state show null_resource.web.1", "null_resource.web[1]"),
        ("state mv null_resource.web.1 null_resource.web[0]", "moved 1"),
        ("state list gateway.proxy", SERVER),
        ("state rm gateway.proxy", "removed 1"),
    ):
        assert expected in box.run(command or "terraform", *line.split()).stdout


def test_tab_in_a_real_bash(box, sent):
    (setup,) = [line for line in box.tfwrap("setup").stdout.splitlines() if line.endswith(" terraform")]
    env = box.environment({"PS1": "ready> ", "TERM": "dumb"})
    with pexpect.spawn("bash --norc", cwd=box.project, env=env, encoding="utf-8", timeout=60) as shell:
        shell.sendline(setup)
        shell.sendline('terraform plan -target=null_resource.zone\\[\\"t\t')
        shell.expect_exact('v1.15.5\r\nplan\r\n-target=null_resource.zone["two words"]\r\n')
