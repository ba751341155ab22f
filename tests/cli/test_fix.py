"""`tfwrap fix` and `upgrade --fix`, as people run them."""

import json
import stat

import pytest

from tests.support.backends import HttpBackend
from tests.support.projects import APPLY, release
from tests.support.provider_fixtures import lock_text

OLD = 'output "o" {\n  value = list("a")\n}\n'
NEW = 'output "o" {\n  value = tolist(["a"])\n}\n'
READER = 'data "terraform_remote_state" "a" {\n  backend = "s3"\n  config = {\n    role_arn = "arn:r"\n  }\n}\n'
SHARE = 'variable "token" {\n  default   = "hunter2"\n  sensitive = true\n}\nvariable "share" {\n  default = false\n}\n'
SHARE += 'output "o" {\n  value = var.share ? var.token : "none"\n}\n'


def text(box, name):
    return (box.project / name).read_text()


def test_it_rewrites_in_place_says_what_it_did_and_then_has_nothing_to_do(box):
    box.write({"main.tf": OLD, ".terraform-version": "0.13.7"})
    (box.project / "main.tf").chmod(0o640)
    assert box.tfwrap("fix").stdout == "made 0 fixes in 0 files; 0 errors left, by the rules alone\n"
    assert "`tfwrap fix --version 1.15.5` does that" in box.tfwrap("check", "--version", "1.15.5", status=1).stdout
    assert box.tfwrap("fix", "--version", "1.15.5").stdout.splitlines() == [
        "., for Terraform 1.15.5:",
        "  fixed main.tf:2 [function-list] Write `tolist([...])`",
        "made 1 fix in 1 file; 0 errors left, by the rules alone",
    ]
    assert (text(box, "main.tf"), stat.S_IMODE((box.project / "main.tf").stat().st_mode)) == (NEW, 0o640)
    assert sorted(path.name for path in box.project.iterdir()) == [".terraform-version", "main.tf"]
    box.tfwrap("fix", "--version", "1.15.5", "--diff")
    assert box.mirror.requests == []


def test_a_form_that_the_locked_provider_lacks_stops_plan_and_is_named_and_fixed(box):
    box.have("1.15.5")
    box.write({".terraform-version": "1.15.5", "main.tf": 'resource "aws_eip" "nat" {\n  vpc = true\n}\n'})
    box.write({".terraform.lock.hcl": lock_text({"hashicorp/aws": "5.100.0"})})
    assert "notes: aws-eip-vpc (main.tf:2)" in box.tfwrap("check").stdout
    box.write({".terraform.lock.hcl": lock_text({"hashicorp/aws": "6.46.0"})})
    assert "error[aws-eip-vpc]" in box.terraform("plan", status=1).stderr
    assert 'Write `domain = "vpc"`. `tfwrap fix` does that.' in box.tfwrap("check", status=1).stdout
    assert "made 1 fix in 1 file; 0 errors left" in box.tfwrap("fix").stdout
    assert text(box, "main.tf") == 'resource "aws_eip" "nat" {\n  domain = "vpc"\n}\n'


def test_an_own_rule_about_a_provider_can_have_a_fix(box):
    rule = 'title = "t"\nseverity = "error"\nkind = "removal"\naffected.providers."acme/cloud" = [">= 2.0"]\n'
    rule += 'trigger = [{ block = "resource.cloud_disk", argument = "gb" }, { reads = "cloud_disk.gb" }]\n'
    box.write({"own/size.toml": rule + 'fix = { title = "t", rename.gb = "size" }', ".tfwrap.toml": 'rules = ["own"]'})
    code = 'terraform {\n  required_providers {\n    cloud = { source = "acme/cloud" }\n  }\n}\n'
    code += 'resource "cloud_disk" "a" { gb = 1 }\nlocals { total = cloud_disk.a.gb }\n'
    box.write({"main.tf": code, ".terraform.lock.hcl": lock_text({"acme/cloud": "2.0.0"})})
    box.tfwrap("fix", "--version", "1.15.5")
    assert text(box, "main.tf") == code.replace("gb", "size")


def test_the_diff_is_a_patch_and_nothing_is_written(box):
    before = OLD.replace("\n", "\r\n").rstrip()
    box.write({"a/main.tf": before, "b/main.tf": OLD, ".terraform-version": "1.15.5"})
    box.run("sh", "-c", "tfwrap fix --recursive --diff > ../fix.patch", status=1)
    assert (box.project / "a/main.tf").read_bytes().decode() == before
    box.run("git", "apply", "../fix.patch")
    assert (box.project / "a/main.tf").read_bytes().decode() == NEW.replace("\n", "\r\n").rstrip()
    assert text(box, "b/main.tf") == NEW


def test_it_edits_no_fetched_module_and_nothing_outside_the_repository(box):
    box.have("1.15.5")
    box.write({".terraform-version": "1.15.5", "../../far/main.tf": OLD, "../../source/main.tf": OLD})
    box.write({"../shared/main.tf": OLD, "../../linked.tf": OLD.replace('"o"', '"p"'), "../.git/HEAD": ""})
    (box.project / "linked.tf").symlink_to(box.root / "linked.tf")
    calls = {"far": "../../far", "shared": "../shared", "fetched": f"file::{box.root}/source"}
    box.write({"main.tf": "".join(f'module "{name}" {{ source = "{path}" }}\n' for name, path in calls.items())})
    box.terraform("get", env={"TFWRAP_CHECKS": "off"})
    said = box.tfwrap("fix", status=1).stdout
    assert [text(box, f"../{name}/main.tf") for name in ("shared", "../far", "../source")] == [NEW, OLD, OLD]
    assert "list(" in text(box, "linked.tf").replace("tolist(", "")
    assert said.count("Write `tolist([...])`, by hand: ") == 3
    fixable = [finding["file"] for finding in box.findings() if finding["fix"]]
    assert fixable == []


def test_many_roots_that_share_a_module_fix_it_once(box):
    for index in range(20):
        box.write({f"roots/{index}/main.tf": f'module "m" {{ source = "../../shared" }}\n{OLD}'})
    box.write({"shared/main.tf": OLD})
    assert "made 21 fixes in 21 files" in box.tfwrap("fix", "--recursive", "--version", "1.15").stdout
    assert text(box, "shared/main.tf") == NEW


def test_a_shared_file_is_not_given_a_form_that_another_root_cannot_run(box):
    call = 'module "m" { source = "../shared" }\n'
    box.write({"shared/main.tf": READER, "new/main.tf": call, "old/main.tf": call})
    box.write({"new/.terraform-version": "1.15.5", "old/.terraform-version": "1.5.7"})
    for args in (["new"], ["--recursive"]):
        assert "old shares this file, and runs on 1.5.7" in box.tfwrap("fix", *args, status=1).stdout
    assert text(box, "shared/main.tf") == READER
    assert "init -reconfigure" not in box.tfwrap("fix", "--recursive", "--version", "1.15").stdout
    assert "assume_role = {" in text(box, "shared/main.tf")


def test_it_never_changes_a_projects_release(box):
    settings = 'terraform {\n  required_version = "~> 1.5.0"\n  backend "s3" {\n    role_arn = "arn:r"\n  }\n}\n'
    box.write({"main.tf": settings})
    said = box.tfwrap("fix", "--version", "1.15.5", status=1).stdout
    assert "`tfwrap upgrade --to 1.15.5` moves it" in said
    assert "run `init -reconfigure`" in said
    assert '"~> 1.5.0"' in text(box, "main.tf")


def test_a_waived_finding_is_not_fixed(box):
    box.write({"main.tf": f"# tfwrap:ignore function-list\n{OLD}", ".terraform-version": "1.15.5"})
    assert "made 0 fixes" in box.tfwrap("fix").stdout


def test_the_shim_says_that_a_fix_exists(box):
    box.write({"main.tf": OLD, ".terraform-version": "1.15.5"})
    assert "`tfwrap fix` does that" in box.terraform("plan", status=1).stderr


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_the_fix_in_sarif_is_the_one_that_the_command_makes_and_shows_no_neighbours_value(box, save):
    body = '    secret_key       = "hunter2" # é\n    force_path_style = true\n    use_legacy_workflow = false\n'
    blocks = 'variable "é" {}\nterraform {\n  backend "s3" {\n' + body + '  }\n}\nvariable "b" {}\n'
    box.write({"main.tf": save(blocks), ".terraform-version": "1.15.5"})
    box.write({".tfwrap.toml": 'ignore = ["s3-force-path-style-deprecated"]'})
    box.have("1.15.5")
    box.terraform("fmt")
    box.write({"main.tf": save((box.project / "main.tf").read_text("utf-8-sig"))})
    sarif = box.tfwrap("check", "--format", "sarif", status=1).stdout
    assert "hunter2" not in sarif
    (result,) = [each for each in json.loads(sarif)["runs"][0]["results"] if "fixes" in each]
    lines = (box.project / "main.tf").read_bytes().decode("utf-8-sig").splitlines(keepends=True)
    edited = "".join(lines)
    for change in reversed(result["fixes"][0]["artifactChanges"][0]["replacements"]):
        region = change["deletedRegion"]
        start = len("".join(lines[: region["startLine"] - 1])) + region["startColumn"] - 1
        end = len("".join(lines[: region["endLine"] - 1])) + region["endColumn"] - 1
        edited = edited[:start] + change["insertedContent"]["text"] + edited[end:]
    box.tfwrap("fix")
    assert edited == (box.project / "main.tf").read_bytes().decode("utf-8-sig")


@pytest.fixture
def applied(box):
    with HttpBackend() as backend:
        release(box, "1.5.7", "1.15.5")
        box.write({"main.tf": SHARE, "backend.tf": backend.block(), ".terraform-version": "1.5.7\n"})
        box.terraform("init")
        box.terraform(*APPLY)
        yield box


def test_upgrade_keeps_its_fixes_when_the_plans_agree(applied):
    applied.tfwrap("upgrade", "--to", "1.15.5", status=1)
    assert "main.tf" in applied.tfwrap("upgrade", "--fix", "--dry-run").stdout
    assert text(applied, "main.tf") == SHARE
    result = applied.tfwrap("upgrade", "--fix")
    assert "hunter2" not in result.stdout + result.stderr
    assert (text(applied, ".terraform-version"), "sensitive = true\n}\n" in text(applied, "main.tf")[-20:]) == (
        "1.15.5\n",
        True,
    )
    applied.terraform("plan")


def test_upgrade_drops_its_fixes_when_the_plans_differ(applied):
    rule = 'title = "t"\nseverity = "error"\n[affected]\nterraform = [">= 1.15"]\n'
    rule += '[[trigger]]\ncontains = { call = "upper" }\n[fix]\ntitle = "Wrongly"\nreplace = "lower(<args>)"\n'
    before = 'resource "terraform_data" "a" {\n  input = upper("a")\n}\n'
    applied.write({"more.tf": before, "rules/ours.toml": rule, ".tfwrap.toml": 'rules = "rules"'})
    assert "terraform_data.a" in applied.tfwrap("upgrade", "--fix", "--to", "1.15.5", status=1).stdout
    assert [text(applied, name) for name in ("more.tf", "main.tf", ".terraform-version")] == [before, SHARE, "1.5.7\n"]


def test_upgrade_keeps_no_fix_without_plans_to_compare(applied):
    applied.write({"needed.tf": 'variable "needed" {}\n'})
    applied.tfwrap("upgrade", "--fix", "--to", "1.15.5", status=1)
    assert "run `tfwrap fix`" in applied.tfwrap("upgrade", "--fix", "--no-rehearse", status=2).stderr
    assert text(applied, "main.tf") == SHARE


def test_a_backend_that_only_needs_init_again_does_not_hold_an_upgrade_back(box):
    from tests.support.servers import serving

    release(box, "1.9.8", "1.15.5")
    backend = 'terraform {\n  backend "s3" {\n    bucket = "example"\n    region = "us-east-1"\n  }\n}\n'
    box.write({"main.tf": backend + 'resource "terraform_data" "a" {}\n', ".terraform-version": "1.9.8\n"})
    box.write({".tfwrap.toml": '[rehearsal]\ninit = ["-backend-config=key=app"]\n'})
    with serving(["aws"], box.root) as served:
        box.env |= served | {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
        box.terraform("init", "-backend-config=key=app")
        box.terraform(*APPLY)
        report = box.tfwrap("upgrade", "--require-plan").stdout
        assert "moved Terraform 1.9.8 to 1.15.5" in report
        assert "needs `init -reconfigure`" in report
        box.terraform("init", "-reconfigure", "-backend-config=key=app")
        assert "No changes" in box.terraform("plan").stdout


def test_upgrade_fixes_an_s3_backend_and_rehearses_it_against_the_same_state(box):
    from tests.support.servers import serving

    release(box, "1.9.8", "1.15.5")
    settings = 'bucket = "example"\nkey = "app"\nregion = "us-east-1"\nrole_arn = "arn:aws:iam::123456789012:role/s"\n'
    box.write({"main.tf": 'terraform {\n  backend "s3" {}\n}\nresource "terraform_data" "a" {}\n'})
    box.write({"prod.s3.tfbackend": settings, ".terraform-version": "1.9.8\n"})
    box.write({".tfwrap.toml": '[rehearsal]\ninit = ["-backend-config=prod.s3.tfbackend"]\n'})
    with serving(["aws"], box.root) as served:
        box.env |= served | {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
        box.terraform("init", "-backend-config=prod.s3.tfbackend")
        box.terraform(*APPLY)
        assert "init -reconfigure" in box.tfwrap("upgrade", "--fix").stdout
        assert (text(box, ".terraform-version"), "assume_role = {" in text(box, "prod.s3.tfbackend")) == (
            "1.15.5\n",
            True,
        )
        box.terraform("init", "-reconfigure", "-backend-config=prod.s3.tfbackend")
        assert "No changes" in box.terraform("plan").stdout
