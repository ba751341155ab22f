"""Pins, with the behaviours that tfenv's and tenv's test suites check."""

import random

import pytest

from tests.support.files import rewrite_pin, world_in, write_files
from tests.support.mirror import stand_in
from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import OPENTOFU, TERRAFORM
from tfwrap.base.versions import parse_version
from tfwrap.facts.pins import pins
from tfwrap.facts.version_spec import parse_spec

RELEASES = "0.11.14 0.11.15-oci 0.14.6 0.14.11 1.3.9 1.3.10 1.6.0-alpha1 1.6.0-beta1 1.6.0-rc1 1.6.1 1.6.6 1.7.0-rc2"
FORMS = {
    ".terraform-version": "1.6.1",
    ".tfswitchrc": "1.6.1",
    ".tfswitch.toml": 'bin = "/elsewhere"\nversion = "1.6.1"',
    "mise.local.toml": '[tools.terraform]\nversion = "1.6.1"',
    ".mise.toml": '[tools]\n"aqua:hashicorp/terraform" = [\n  { version = "1.6.1" },\n  "1.3.9",\n]',
    "mise.toml": '[tools]\nterraform = "1.6.1"',
    ".config/mise/config.toml": '[vars]\ntf = "1.6.1"\n[tools]\nterraform = "{{ vars.tf }}"',
    ".tool-versions": "nodejs 20.1.0\nterraform   1.6.1 1.3.9\nterraform-docs 0.1.0",
}


@pytest.fixture
def box(box):
    box.mirror.add_stand_ins(*RELEASES.split())
    return box


def first_pin(folder, tool=TERRAFORM):
    return next(pins(world_in(folder), tool, str(folder)), None)


@pytest.mark.parametrize("name", FORMS)
def test_each_source_pins_the_shim(box, name):
    box.write({name: FORMS[name]})
    assert box.running() == "1.6.1"
    line = next(number for number, text in enumerate(FORMS[name].splitlines(), 1) if "1.6.1" in text)
    assert box.which()["source"] == f"{name}:{line}"


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize(
    "retype",
    [
        lambda text: text.replace("\n", "\r\n") + "\r\n",
        lambda text: "\ufeff" + text,
        lambda text: f"# was 1.6.1, then 1.2.3\n\n{text}  # why\n\n",
        lambda text: "".join(f"  {line}\t \n" for line in text.splitlines()),
        lambda text: text.replace("1.6.1", "v1.6.1"),
    ],
)
def test_a_file_as_people_save_it_reads_the_same_and_is_rewritten_in_place(tmp_path, name, retype):
    write_files(tmp_path, {name: retype(FORMS[name])})
    pin = first_pin(tmp_path)
    assert str(pin.spec.exact) == "1.6.1"
    rewrite_pin(tmp_path, pin, pin.spec.text.replace("1.6.1", "1.10.5"))
    assert (tmp_path / name).read_bytes().decode().replace("1.10.5", "1.6.1") == retype(FORMS[name])
    assert str(first_pin(tmp_path).spec.exact) == "1.10.5"


def test_lines_that_end_in_cr_alone_are_not_taken_for_one(tmp_path):
    write_files(tmp_path, {".tool-versions": "nodejs 20.1.0\rterraform 1.6.1\r"})
    with pytest.raises(TfwrapError, match="end in CR alone"):
        first_pin(tmp_path)


def test_within_a_directory_the_sources_win_in_order(tmp_path):
    write_files(tmp_path, FORMS)
    assert [pin.source.partition(":")[0] for pin in pins(world_in(tmp_path), TERRAFORM, str(tmp_path))] == list(FORMS)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".opentofu-version", "1.9.1"),
        (".tool-versions", "terraform 1.5.7\nopentofu 1.9.1"),
        ("mise.toml", '[tools]\nterraform = "1.5.7"\n[tools.opentofu]\nversion = "1.9.1"'),
        (".tfswitch.toml", 'product = "opentofu"\nversion = "1.9.1"'),
    ],
)
def test_opentofu_has_its_own_pins(tmp_path, name, text):
    write_files(tmp_path, {name: text, ".terraform-version": "1.5.7"})
    assert str(first_pin(tmp_path, OPENTOFU).spec.exact) == "1.9.1"


def test_the_environment_then_the_nearest_directory_then_home_then_defaults(box):
    box.write({"deep/er/main.tf": "", "deep/.tool-versions": "terraform 0.14.6", "../.terraform-version": "1.3.9"})
    write_files(
        box.home, {".terraform-version": "1.3.10", ".tfenv/version": "0.14.11", ".tenv/Terraform/version": "1.6.1"}
    )
    both = {"TFWRAP_VERSION": "v1.6.1", "TFENV_TERRAFORM_VERSION": "0.11.14"}
    assert box.running(env=both) == "1.6.1"
    assert box.running(env=both | {"TFWRAP_VERSION": ""}) == "0.11.14"
    for folder in ("deep/er", box.project / "deep/er"):
        assert box.terraform(f"-chdir={folder}", "version").stdout.startswith("Terraform v0.14.6")
    for path, release in (
        (box.project.parent / ".terraform-version", "1.3.9"),
        (box.home / ".terraform-version", "1.3.10"),
        (box.home / ".tfenv/version", "0.14.11"),
        (box.home / ".tenv/Terraform/version", "1.6.1"),
    ):
        assert box.running() == release
        path.unlink()


def test_parents_are_those_of_the_path_the_shell_shows(box):
    link = write_files(box.root / "elsewhere", {".terraform-version": "1.3.9"}) / "link"
    link.symlink_to(box.project)
    assert box.running(cwd=link, env={"PWD": link}) == "1.3.9"


@pytest.mark.parametrize(
    ("value", "required", "release"),
    [
        ("latest", None, "1.6.6"),
        ("Latest-Stable", None, "1.6.6"),
        ("latest-pre", None, "1.7.0-rc2"),
        ("latest:", None, "1.7.0-rc2"),
        ("latest:alpha", None, "1.6.0-alpha1"),
        ("latest:beta", None, "1.6.0-beta1"),
        (r"latest:^1\.3", None, "1.3.10"),
        ("latest:^0.11.", None, "0.11.14"),
        (r"latest:^0\.\(11\|14\)\.[0-9]\+$", None, "0.14.11"),
        (r"latest:^1\.(3|4)\.\d+$", None, "1.3.10"),
        (r"min:^1\.", None, "1.3.9"),
        ("0.11.15-oci", None, "0.11.15-oci"),
        ("1.3", None, "1.3.10"),
        ("~> 1.0", None, "1.6.6"),
        (">= 0.14, < 1.3.10", None, "1.3.9"),
        ("latest", "< 1.6", "1.3.10"),
        ("latest-allowed", "1.3.9", "1.3.9"),
        ("latest-allowed", "<= 1.6.1", "1.6.1"),
        ("latest-allowed", "> 0.12", "1.6.6"),
        ("latest-allowed", "~> 0.14.0", "0.14.11"),
        ("min-required", ">= 0.14.6", "0.14.6"),
        ("min-required", ">= 1.3, != 1.3.9", "1.3.10"),
    ],
)
def test_values(box, value, required, release):
    box.write({".terraform-version": value})
    box.write({"main.tf": f'terraform {{\n  required_version = "{required}"\n}}\n'} if required else {})
    assert box.running() == release


def test_min_required_follows_a_lowered_bound(box):
    for bound, release in (("1.6", "1.6.1"), ("1.3", "1.3.9")):
        box.write({".terraform-version": "min-required", "main.tf": f'terraform {{ required_version = ">= {bound}" }}'})
        assert box.running() == release


def test_a_further_version_is_used_only_when_the_first_cannot_be_had(box):
    box.have("1.3.9", real=False)
    box.write({".tool-versions": "terraform 1.6.1 1.3.9"})
    assert box.running(env={"TFWRAP_OFFLINE": "1"}) == "1.3.9"
    assert box.running() == "1.6.1"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (".terraform-version", "# note\n\n../../x\n", ".terraform-version:3: cannot read '../../x'"),
        (".terraform-version", "1.6.1\n1.3.9\n", ".terraform-version:2: this is a second value"),
        (".terraform-version", "1.6.1".encode("utf-16"), ".terraform-version:1: this is not UTF-8"),
        (".terraform-version", "latest:(", ".terraform-version:1: cannot read"),
        (".terraform-version", "latest:(.*)*(.*)*x", ".terraform-version:1: cannot read"),
        (".terraform-version", "9.9.9", "Terraform 9.9.9 is not there"),
        (".terraform-version", "latest:word", "no Terraform release satisfies the pin latest:word"),
        (".terraform-version", "min-required", "has no required_version"),
        (".tool-versions", "go 1\nterraform path:/tmp/evil", ".tool-versions:2: cannot read"),
        (".tool-versions", "terraform 1.6.1\nterraform 1.3.9", ".tool-versions:2: this is a second line"),
        ("mise.toml", "[tools]\nterraform = 1.10", "mise.toml:2: cannot read '1.1 (without quotes)'"),
        ("mise.toml", '[tools]\nterraform = "1', "mise.toml: this is not valid TOML"),
        ("root.hcl", 'terraform_version_constraint = "1" {', "root.hcl: cannot read terraform_version_constraint"),
    ],
)
def test_an_unusable_pin_is_named_and_nothing_runs(box, name, text, message):
    box.have("1.6.6", real=False)
    box.write({name: text})
    result = box.terraform("version", status=1)
    assert message in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize(
    ("path", "env", "origin"),
    [
        (".tfenv/versions/1.2.3/terraform", {}, "tfenv"),
        ("custom/versions/1.2.3/terraform", {"TFENV_CONFIG_DIR": "custom"}, "tfenv"),
        (".tenv/Terraform/1.2.3/terraform", {}, "tenv"),
        ("custom/OpenTofu/1.2.3/tofu", {"TENV_ROOT": "custom"}, "tenv"),
        (".tofuenv/versions/1.2.3/tofu", {}, "tofuenv"),
        (".terraform.versions/terraform_1.2.3", {}, "tfswitch"),
        (".local/share/mise/installs/terraform/1.2.3/terraform", {}, "mise"),
        (".local/share/mise/installs/opentofu/1.2.3/bin/tofu", {}, "mise"),
        (".asdf/installs/terraform/1.2.3/bin/terraform", {}, "asdf"),
    ],
)
def test_other_managers_binaries_need_no_download(box, path, env, origin):
    box.program(box.home / path, stand_in("1.2.3"))
    env = {name: box.home / value for name, value in env.items()} | {"TFWRAP_VERSION": "1.2.3"}
    command = "tofu" if path.endswith("tofu") else "terraform"
    assert (box.running(command, env=env), box.mirror.requests) == ("1.2.3", [])
    assert box.which("--tool", command, env=env)["installed_by"] == origin


def test_tfenvs_variables(box):
    box.env |= {"TFWRAP_MIRROR": None, "TFENV_REMOTE": box.mirror.url + "/", "TFENV_AUTO_INSTALL": "false"}
    box.write({".terraform-version": "1.6.1"})
    assert "tfwrap install" in box.terraform("version", status=1).stderr
    box.tfwrap("install")
    assert box.running(env={"TFWRAP_VERSION": "latest"}) == "1.6.1"
    assert "no build for linux_386" in box.tfwrap("install", "1.6.6", env={"TFENV_ARCH": "386"}, status=1).stderr


@pytest.mark.parametrize("layout", ["/download/v", "/opentofu/opentofu/releases/download/v"])
def test_tofuenv_remote_keeps_its_layout(box, layout):
    box.mirror.add("tofu 1.9.1")
    box.mirror.files = {path.replace("/tofu/1", f"{layout}1"): data for path, data in box.mirror.files.items()}
    env = {"TFWRAP_MIRROR": None, "TOFUENV_REMOTE": box.mirror.url, "TOFUENV_TOFU_VERSION": "1.9.1"}
    assert box.running("tofu", env=env) == "1.9.1"


def test_fuzzed_pin_files_give_a_pin_nothing_or_an_error_that_names_the_file(tmp_path):
    rng = random.Random(3)
    pieces = [
        "1.6.1",
        "latest:",
        "\n",
        "\r",
        "#",
        '"',
        "[",
        "]",
        "=",
        " ",
        "terraform",
        "version",
        "tools",
        "\0",
        "(",
        "{",
    ]
    outcomes = set()
    for _ in range(1500):
        name = rng.choice(list(FORMS))
        text = list(FORMS[name])
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text) + 1)
            text[at : at + rng.randint(0, 3)] = rng.choice(pieces)
        write_files(tmp_path, {name: "".join(text)})
        try:
            pin = first_pin(tmp_path)
            outcomes.add(pin and pin.spec.allows(parse_version("1.6.1")))
            assert pin is None or parse_spec(pin.spec.text)
        except TfwrapError as error:
            assert str(error).startswith(name)
            outcomes.add("error")
        (tmp_path / name).unlink()
    assert outcomes == {True, False, None, "error"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("terragrunt.hcl", 'include {\n  path = "x.hcl"\n}\nterraform_version_constraint = "= 1.6.1"'),
        ("root.hcl", '\ufeff# why\r\n\r\n\r\nterraform_version_constraint = "1.6.1"\r\n'),
        ("terragrunt.hcl", 'locals {\n  v = "1.6.1"\n}\nterraform_version_constraint = local.v\n'),
        ("root.hcl", 'inputs = { size = /* GB */ 10 }\n\n\nterraform_version_constraint = "1.6.1"\n'),
        ("terragrunt.hcl.json", '{\n\n\n  "terraform_version_constraint": "1.6.1"\n}'),
    ],
)
def test_an_exact_constraint_of_terragrunts_decides_where_there_is_no_pin(box, name, text):
    box.write({name: text})
    assert (box.running(), box.which()["source"]) == ("1.6.1", f"{name}:4")
