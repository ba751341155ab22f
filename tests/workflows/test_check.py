"""`check` and the shim give one answer, and a healthy project hears little."""

import json
import shutil
import subprocess

import pytest

from tests.support.files import commit_all, world_in, write_files
from tests.support.projects import requiring
from tests.support.provider_builds import subject_of
from tests.support.provider_fixtures import as_recorded
from tests.support.rule_fixtures import (
    RULES,
    TERRAFORM_STEP,
    SessionWith,
    catalogue,
    catalogue_of,
    gate_examples,
    split_step,
    steps_of,
)
from tfwrap.base.tools import TOOLS
from tfwrap.base.versions import within
from tfwrap.project.session import Root
from tfwrap.workflows.call import decide
from tfwrap.workflows.check.run import CheckRequest, Readiness, check_roots

PLAIN_COMMANDS = (["init"], ["validate"], ["plan"], ["apply"], ["destroy"], ["test"])
S3 = 'terraform {\n  backend "s3" {\n    bucket = "b"\n    key    = "k"\n    region = "us-east-1"\n  }\n}\n'
STOPPING = [rule for rule in catalogue().all_rules if rule.severity == "error" and (RULES / rule.id / "bad").exists()]


def releases_with(rule):
    """For each tool, the newest release that has the fault."""
    for tool in TOOLS:
        having = [release for release in catalogue().releases(tool) if rule.holds_on(tool, release)]
        if having:
            yield tool, having[0]


def disagreements(folder, rule, tool, release, commands, env):
    """The commands that the shim stops, though `check` says ready: of any command if it is plain, else of that one."""
    environ = env | {"TFWRAP_VERSION": str(release), "TFWRAP_OFFLINE": "1"}
    session = SessionWith(world_in(folder, environ), catalogue_of(rule))
    concerned = [args for args in commands if args not in PLAIN_COMMANDS or rule.concerns(args[0]) or not rule.commands]
    stopped = [args for args in concerned if decide(session, tool, args).stop]
    has_tests = any(folder.glob("**/*test.*"))  # without them, `test` is no command of this project
    plain = [args for args in PLAIN_COMMANDS if has_tests or args != ["test"]]
    asked = list(dict.fromkeys(None if args in plain else tuple(args) for args in stopped))
    root = Root(tool, str(folder))
    reports = [check_roots(session, [root], CheckRequest(args=args), [], recursive=False)[0] for args in asked]
    return stopped, [args for args, report in zip(asked, reports, strict=True) if report.readiness is Readiness.READY]


def test_check_never_says_ready_of_a_fixture_on_which_the_shim_stops_a_command(tmp_path):
    wrong = []
    stopping = set()
    for rule in STOPPING:
        folder = shutil.copytree(RULES / rule.id / "bad", tmp_path / rule.id, symlinks=True)
        if rule.is_about_dependencies:
            source, ranges = subject_of(rule)
            faulty = next(version for version in catalogue().versions_of(source) if within(version, ranges))
            as_recorded(folder, rule, "bad", faulty)
        for step in steps_of(rule, "bad"):
            line = step.removeprefix("- ")
            if not TERRAFORM_STEP.match(line):
                subprocess.run(["bash", "-c", line], cwd=folder, env={"TERRAFORM": "true"}, capture_output=True)
                continue
            env, args = split_step(line)
            for tool, release in releases_with(rule):
                stopped, missed = disagreements(folder, rule, tool, release, [args, *PLAIN_COMMANDS], env)
                stopping |= {rule.id} if stopped else set()
                wrong += [(rule.id, tool.name, each) for each in missed]
    assert not wrong, "\n".join(map(str, wrong))
    assert len(stopping) > 0.8 * len(STOPPING)


def test_check_never_says_ready_of_a_gates_example_on_which_the_shim_stops_a_command(tmp_path):
    wrong = []
    stopping = set()
    for gate in catalogue().gates:
        example = gate_examples()[gate.id]
        folder = write_files(tmp_path / gate.id, example.get("files", {}) | {".keep": ""})
        for tool, release in releases_with(gate):
            commands = [*PLAIN_COMMANDS, *([example["args"]] if all(example["args"]) else [])]
            stopped, missed = disagreements(folder, gate, tool, release, commands, example.get("env", {}))
            stopping |= {gate.id} if stopped else set()
            wrong += [(gate.id, tool.name, each) for each in missed]
    assert not wrong, "\n".join(map(str, wrong))
    assert len(stopping) > 0.8 * len(catalogue().gates)


def test_a_local_state_from_0_12_blocks_check_as_it_stops_init(box):
    box.have("1.5.7")
    box.copy("state-has-legacy-providers/bad", pin="1.5.7")
    assert "error[state-has-legacy-providers]" in box.terraform("init", status=1).stderr
    assert "error[state-has-legacy-providers]" in box.tfwrap("check", status=1).stdout


def test_an_s3_root_that_an_old_release_initialised_needs_init_and_moves_no_first_choice(box):
    box.have("1.15.5")
    box.copy("s3-needs-reconfigure/bad", pin="1.15.5")
    box.write({".terraform/terraform.tfstate": (box.project / "recorded.json").read_text()})
    assert "error[s3-needs-reconfigure]" in box.terraform("plan", status=1).stderr
    assert "error[s3-needs-reconfigure]" in box.tfwrap("check", status=1).stdout
    assert "1 root: 1 needs init" in box.tfwrap("check", status=1).stdout
    box.write({".terraform-version": "1.9.8"})
    row = box.tfwrap("check", "--recursive", "--version", "1.15.5", "--strict").stdout.splitlines()[1]
    assert "needs init" in row and "needs `init -reconfigure`" in row
    box.write({".terraform-version": "latest"})
    assert "on Terraform 1.15." in box.tfwrap("check", status=1).stdout.splitlines()[0]


@pytest.mark.parametrize(
    ("files", "said"),
    [({".tfwrap.toml": "frozen = true"}, "`frozen` is on"), ({".opentofu-version": "1.11.5"}, "runs on OpenTofu")],
)
def test_check_is_not_ready_where_the_shim_would_choose_no_release(box, files, said):
    box.write({"main.tf": ""} | files)
    assert said in box.terraform("plan", status=1).stderr
    assert said in box.tfwrap("check", "--tool", "terraform", "--strict", status=1).stdout


@pytest.mark.parametrize("options", [[], ["--format", "github"], ["--recursive", "--version", "1.9.8"]])
def test_a_strict_check_says_why_it_fails(box, options):
    box.write({"main.tf": 'module "m" {\n  source = "a/b/c"\n}\n'})
    failed = box.tfwrap("check", "--strict", "--quiet", *options, status=1)
    assert failed.stderr == "tfwrap: error: --strict fails on what was not read: module.m\n"


def test_finding_no_root_is_said(box):
    assert box.tfwrap("check", "--recursive", "--", "plan", status=None).stderr


def test_a_healthy_repository_gets_no_note_and_no_annotation_or_alert(box):
    main = S3 + 'module "m" {\n  source = "a/b/c"\n}\n'
    box.write({f"env{at}/main.tf": main for at in range(6)} | {".terraform-version": "1.15.5"})
    lines = box.tfwrap("check", "--recursive").stdout.splitlines()
    (verdict,) = lines[12:]
    assert lines[:12:2] == [f"env{at}: no findings on Terraform 1.15.5" for at in range(6)]
    assert "s3-tls-behind-firewall" in [each["rule"] for each in box.findings("--recursive")]
    assert verdict.startswith("6 roots: 6 ready")
    with_unread = "notes: module-not-installed (6 places); `--format json` has them in full"  # it has no evidence line
    assert box.tfwrap("check", "--recursive", "--format", "github").stdout == with_unread + "\n"
    (run,) = json.loads(box.tfwrap("check", "--recursive", "--format", "sarif").stdout)["runs"]
    assert run["results"] == []
    failure = 'Get "https://b.s3.us-east-1.amazonaws.com/": net/http: TLS handshake timeout'
    assert "s3-tls-behind-firewall" in box.tfwrap("explain", input=failure, cwd=box.project / "env0").stdout


def advice(box, release):
    return {each for finding in box.findings("--version", release) for each in finding["clean_releases"]}


def own_rule(box, affected):
    rule = f'title = "t"\nseverity = "warning"\nkind = "release"\n[affected]\nterraform = ["{affected}"]\n'
    box.write({".tfwrap.toml": 'rules = "mine"', "mine/ours.toml": rule})


def test_advice_never_names_a_release_of_another_language(box):
    box.write({"main.tf": 'resource "null_resource" "a" {}\n'})
    own_rule(box, ">= 0.12.0, < 1.4.0")
    assert {each.rpartition(".")[0] for each in advice(box, "0.13.7")} <= {"1.3", "1.4"}
    assert advice(box, "0.13.7")


def test_advice_never_names_a_release_that_cannot_use_the_state(box):
    box.write({"main.tf": ""})
    own_rule(box, ">= 0.13.0, < 0.15.0")
    assert advice(box, "0.14.11") == {"0.12.31", "0.15.0"}
    box.write({"terraform.tfstate": '{"version": 4, "terraform_version": "0.14.11", "resources": []}'})
    assert advice(box, "0.14.11") == {"0.15.0"}
    box.write({"terraform.tfstate": '{"version": 4, "terraform_version": "0.12.31", "resources": []}'})
    assert advice(box, "0.13.7") == {"0.12.31"}  # a later one needs 0.13 to apply first


def test_advice_never_names_a_release_that_a_fetched_module_rules_out(box):
    box.have("1.9.8")
    repository = commit_all(write_files(box.root / "package", requiring("~> 1.9.0")), tag="v1")
    box.write({"main.tf": f'module "m" {{\n  source = "git::file://{repository}"\n}}\n', ".terraform-version": "1.9.8"})
    box.terraform("init")
    own_rule(box, "~> 1.9.0")
    assert advice(box, "1.9.8") == set()


ENTRY = '[[accept]]\nmove = "{}"\nup_to = "{}"\naddress = "a.b"\naction = "create"\nreason = "ours"\n'


def test_an_accept_entry_is_named_once_every_root_has_reached_its_version(box):
    def call(version):
        return f'module "m" {{\n  source = "a/b/c"\n  version = "{version}"\n}}\n'

    def spent(*args):
        return {
            (each["line"], each["message"].partition(": ")[2])
            for each in box.findings(*args, status=0)
            if each["rule"] == "spent-accept"
        }

    entries = [("module.m", "2.0.0"), ("terraform", "1.15.5"), ("module.typo", "1.0.0"), ("opentofu", "1.9.1")]
    box.write({".tfwrap.toml": "".join(ENTRY.format(*each) for each in entries), ".terraform-version": "1.9.8"})
    box.write({"dev/main.tf": call("2.0.0"), "prod/main.tf": call("1.0.0")})
    assert spent("--recursive") == {(13, "no provider or module is named module.typo")}
    assert spent("dev") == set()
    box.write({"prod/main.tf": call("2.1.0")})
    assert (1, "module.m is on 2.0.0 already") in spent("--recursive")
    box.write({".tfwrap.toml": ENTRY.format("module.m", "2.0.0").replace("action", "acton")})
    assert (
        ".tfwrap.toml:1: [[accept]] entry 1 (for a.b) has the key acton" in box.tfwrap("check", "dev", status=2).stderr
    )
