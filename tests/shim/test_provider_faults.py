"""A provider's known fault, met by someone who has only the shim: real providers, and a remote state."""

import re

import pytest

from tests.support import binaries, provider_builds
from tests.support.backends import HttpBackend
from tests.support.files import write_files
from tests.support.rule_fixtures import RULES

RULE = "tls-4-2-replaces-certificates"
APPLY = ("apply", "-auto-approve")
BAN = 'title = "no"\nseverity = "error"\nkind = "release"\n[affected.providers]\n"hashicorp/tls" = ["4.2.0"]\n'
CERTIFICATES = (RULES / RULE / "bad/main.tf").read_text()


@pytest.fixture
def backend(box):
    box.have("1.9.8")
    with HttpBackend() as server:
        box.write({".terraform-version": "1.9.8", "main.tf": CERTIFICATES, "backend.tf": server.block()})
        yield server


def mirror_of_tls(version):
    program = provider_builds.find("hashicorp/tls", version) or binaries.missing(f"the tls provider {version}")
    return program.parents[5]


def upgrade_tls(box, version):
    box.terraform("init", "-upgrade", f"-plugin-dir={mirror_of_tls(version)}")


def test_an_upgrade_that_would_replace_certificates_is_a_warning_on_plan_and_stops_apply(box, backend):
    upgrade_tls(box, "4.1.0")
    box.terraform(*APPLY)
    before = backend.state()
    upgrade_tls(box, "4.2.0")
    planned = box.terraform("plan", "-out=saved")
    assert f"warning[{RULE}]" in planned.stderr
    assert "fixed in: hashicorp/tls 4.2.1" in box.tfwrap("explain", input=planned.stdout).stdout
    for command in (APPLY, (*APPLY, "-json"), ("apply", "saved")):
        said = " ".join(box.terraform(*command, status=1).stderr.split())
        assert f"error[{RULE}]: existing certificates are replaced --> main.tf:5:1" in said
        assert "on hashicorp/tls 4.2.1 or 4.1.0. Run `tfwrap upgrade --provider hashicorp/tls --to 4.2.1" in said
    assert backend.state() == before

    finding, *_ = box.findings(status=0)  # `check` cannot read a remote state
    assert (finding["severity"], finding["dependency"]["clean_versions"]) == ("warning", ["4.2.1", "4.1.0"])
    box.write({".tfwrap.toml": f'ignore = ["{RULE}"]'})
    assert "2 waived" in box.tfwrap("check", "--strict").stdout
    assert "2 added, 0 changed, 2 destroyed" in box.terraform(*APPLY, "-no-color").stdout


@pytest.mark.parametrize("is_banned", [False, True])
def test_the_command_that_a_finding_gives_takes_the_fault_away(box, backend, is_banned):
    upgrade_tls(box, "4.1.0")
    box.terraform(*APPLY)
    upgrade_tls(box, "4.2.0")
    settings = f'provider_installation {{\n  filesystem_mirror {{ path = "{mirror_of_tls("4.2.1")}" }}\n}}\n'
    write_files(box.root, {"cli.tfrc": settings, "policy/old-tls.toml": BAN})
    env = {"TF_CLI_CONFIG_FILE": str(box.root / "cli.tfrc")}
    if is_banned:
        env |= {"TFWRAP_POLICY": str(box.root / "policy"), "TFWRAP_IGNORE": RULE}
    [command] = re.findall(r"version, run `tfwrap (.*)`", box.terraform(*APPLY, env=env, status=1).stderr)
    box.tfwrap(*command.split(), env=env)
    box.terraform("init", env=env)
    assert "0 added, 0 changed, 0 destroyed" in box.terraform(*APPLY, "-no-color", env=env).stdout


def test_a_project_that_began_on_the_faulty_version_is_never_stopped(box, backend):
    upgrade_tls(box, "4.2.0")
    assert [box.terraform(*APPLY).stderr for _ in range(2)] == ["", ""]


def test_a_plan_on_a_sound_version_does_not_ask_for_the_state_and_check_does_not_doubt_it(box, backend):
    upgrade_tls(box, "4.2.1")
    box.terraform(*APPLY)
    reads = []
    for checks in ("off", "on"):
        start = backend.reads
        box.terraform("plan", env={"TFWRAP_CHECKS": checks})
        reads.append(backend.reads - start)
    assert reads[0] == reads[1] > 0
    box.tfwrap("check", "--strict")
