import json

import pytest

from tests.support.projects import requiring

IMPORT = "import-for-each-single-resource/bad"


def test_a_floating_pin_stays_off_a_release_that_breaks_it_and_keeps_its_choice(box):
    box.mirror.add_real("1.9.8", "1.10.0")
    box.copy(IMPORT)
    box.write(requiring(">= 1.9"))
    first = box.terraform("init")
    assert first.stderr.count("\n") == 1
    assert first.stderr.startswith("tfwrap: using Terraform 1.9.8: it is a first choice")
    assert "1.10.0 matches import-for-each-single-resource (main.tf:1)" in first.stderr
    box.terraform("validate")
    box.mirror.add_stand_ins("1.10.1")
    box.mirror.requests.clear()
    assert box.running() == "1.9.8"
    assert box.mirror.requests == []
    box.terraform("init", "-upgrade")
    assert box.running() == "1.9.8"


def test_which_shows_the_whole_reasoning_and_downloads_nothing(box):
    box.mirror.add_stand_ins("1.9.8", "1.10.0")
    box.copy(IMPORT, pin="latest")
    box.write(requiring(">= 1.9"))
    assert box.which() == {
        "tool": "terraform",
        "version": "1.9.8",
        "source": ".terraform-version:1",
        "path": None,
        "installed_by": None,
        "reasons": [
            "the pin is latest (.terraform-version:1)",
            "required_version is >= 1.9 (versions.tf:2)",
            "1.10.0 matches import-for-each-single-resource (main.tf:1) and is still waiting for its first patch",
            "1.9.8: it is a first choice, the newest allowed release that no rule matches",
        ],
    }
    assert "  - 1.10.0 matches" in box.tfwrap("which").stdout
    assert box.installed() == []


def test_an_exact_pin_is_honoured_and_needs_no_list(box):
    box.mirror.add_stand_ins("1.9.8", "1.10.0")
    box.copy(IMPORT, pin="1.10.0")
    assert box.running() == "1.10.0"
    assert box.mirror.count(".json") == 0
    assert "1.10.1 or 1.9.8" in box.terraform("plan", status=1).stderr


def test_an_exact_required_version_needs_no_list(box):
    box.mirror.add_stand_ins("1.1.9", "1.9.8")
    box.write(requiring("= 1.1.9, = 1.1.9"))
    assert box.running() == "1.1.9"
    assert box.mirror.count(".json") == 0


def test_a_saved_plan_runs_on_the_release_that_wrote_it_with_the_configuration_inside_it(box):
    box.have("1.9.8", "1.15.5")
    box.write({"main.tf": 'resource "terraform_data" "a" {}\n'})
    box.terraform("plan", "-out=saved", env={"TFWRAP_VERSION": "1.9.8"})
    box.env["TFWRAP_OFFLINE"] = "1"
    assert box.running() == "1.15.5"
    assert json.loads(box.terraform("show", "-json", "saved").stdout)["terraform_version"] == "1.9.8"
    box.write({"later.tf": 'output "o" {\n  value = element(["a", "b"], -1)\n}\n'})
    result = box.terraform("apply", "saved")
    assert ("1 added" in result.stdout, "error" in result.stderr) == (True, False)
    assert box.running() == "1.9.8"  # it wrote the state


@pytest.mark.parametrize(
    ("releases", "files", "chosen"),
    [
        (["1.9.8", "1.10.0", "1.11.0-rc1"], {}, "1.9.8"),
        (["1.9.8", "1.10.0"], requiring(">= 1.10"), "1.10.0"),
        (["1.0.11", "1.1.1"], {}, "1.0.11"),
        (["1.9.8", "1.10.0"], {"terraform.tfstate": '{"version": 4, "terraform_version": "1.12.0"}'}, "1.12.0"),
        (["1.9.8", "1.10.0"], {"terraform.tfstate": '{"version": 4, "terraform_version": "1.10.0"}'}, "1.10.0"),
        (["1.5.7", "1.9.8"], {"terraform.tfstate": '{"version": 4, "terraform_version": "1.12.77"}'}, "1.9.8"),
        (
            ["1.5.7", "1.9.8", "1.10.3"],
            {
                "main.tf": 'module "m" {\n  source = "./m"\n}\n',
                "m/v.tf.json": '{"terraform": {"required_version": "< 1.10"}}',
            },
            "1.9.8",
        ),
        (["1.5.7", "1.9.8"], requiring(">= 1.9") | {"override.tf": requiring("~> 1.5.0")["versions.tf"]}, "1.5.7"),
        (["1.5.7", "1.9.8"], {"main.tf": 'resource "a" {{{\n' + requiring("< 1.6")["versions.tf"]}, "1.5.7"),
        (["1.9.8", "1.10.3"], {"main.tf": 'terraform {\n  backend "s3" {\n    role_arn = "r"\n  }\n}\n'}, "1.9.8"),
    ],
)
def test_the_newest_release_that_meets_the_conditions_is_chosen(box, releases, files, chosen):
    box.mirror.add_stand_ins(*releases)
    box.write(files)
    assert box.which()["version"] == chosen


@pytest.mark.parametrize("fault", ["provider-in-repeated-module", "provider-count", "module-depends-on-cycle"])
def test_a_configuration_that_is_invalid_everywhere_does_not_send_it_backwards(box, fault):
    box.mirror.add_stand_ins("0.11.14", "0.12.31", "1.5.7", "1.15.5")
    box.copy(f"{fault}/bad")
    assert box.which()["version"] == "1.15.5"
    assert f"error[{fault}]" in box.terraform("plan", status=1).stderr


def test_when_init_brings_in_a_module_that_rules_the_choice_out_the_next_command_chooses_again(box):
    box.mirror.add_real("1.9.8", "1.15.5")
    source = box.write({f"../module/{name}": text for name, text in requiring("< 1.10").items()}).parent / "module"
    box.write({"main.tf": f'module "m" {{\n  source = "{source}"\n}}\n'})
    assert "Unsupported Terraform Core version" in box.terraform("init", status=1).stderr
    assert "1.15.5, which last ran here, is outside" in box.terraform("init").stderr
    assert box.running() == "1.9.8"


def test_adopting_tfwrap_upgrades_nobody(box):
    box.mirror.add_stand_ins("1.15.5")
    path = box.put_on_path("1.5.7")
    box.write(requiring(">= 1.0"))
    assert (box.which()["path"], box.running()) == (str(path), "1.5.7")
    box.terraform("init", "-upgrade")
    assert (box.running(), box.mirror.requests) == ("1.5.7", [])
    box.write(requiring(">= 1.6"))
    assert box.running() == "1.15.5"


def test_the_default_comes_before_path_and_takes_effect_at_once(box):
    box.mirror.add_stand_ins("1.8.5", "1.9.7", "1.9.8", "1.15.5")
    box.put_on_path("1.5.7")
    assert box.running() == "1.5.7"
    for value, release in (("1.8.5", "1.8.5"), ("1.9", "1.9.8")):
        box.tfwrap("use", value)
        assert box.running() == release
    box.write(requiring("< 1.6"))
    assert box.running() == "1.5.7"


def test_with_the_list_out_of_reach_it_chooses_among_the_releases_here_and_says_so(box):
    box.have("1.5.7", "1.9.8", real=False)
    result = box.terraform("version")
    assert result.stdout.startswith("Terraform v1.9.8")
    assert "only the releases on this machine" in result.stderr


@pytest.mark.parametrize(
    "files", [{".terraform-version": "1.10.3"}, {".terraform-version": "1.10"}, requiring(">= 1.10")]
)
@pytest.mark.parametrize("command", ["plan", "output"])
def test_failing_to_resolve_never_falls_back_to_another_release(box, files, command):
    box.have("1.9.8", real=False)
    box.write(files)
    result = box.terraform(command, status=1, env={"TFWRAP_OFFLINE": "1"})
    assert (result.stdout, box.mirror.requests) == ("", [])
    assert "offline" in result.stderr


def test_a_floating_pin_at_odds_with_required_version_names_both(box):
    box.mirror.add_stand_ins("1.9.8", "1.10.3")
    box.write(requiring(">= 1.10") | {".terraform-version": "1.9"})
    stderr = box.terraform("plan", status=1).stderr
    assert "1.9 (.terraform-version:1) and required_version >= 1.10 (versions.tf:2)" in stderr
    assert box.running() == "1.9.8"


def test_opentofu_has_its_own_releases_files_and_rules(box):
    box.mirror.add_real("tofu 1.11.5")
    box.copy("provider-for-each/bad", pin="1.5.7")
    box.write(
        {"more.tf": 'provider "null" {\n  count = 1\n}\n', "more.tofu": "", "x.tf.json": "{", "x.tofu.json": "{}"}
    )
    box.write({".opentofu-version": "latest"})
    assert box.run("tofu", "init").stderr.count("\n") == 1
    assert box.tfwrap("tofu", "version").stdout.startswith("OpenTofu v1.11.5")
    assert "provider-for-each" in box.run("tofu", "plan", status=1, env={"TOFUENV_TOFU_VERSION": "1.8.0"}).stderr


def test_opentofu_from_1_12_heeds_only_the_constraints_that_are_about_it(box):
    box.mirror.add_stand_ins("tofu 1.11.5", "tofu 1.12.3", "tofu 1.12.6")
    box.write(requiring(">= 1.14"))
    assert box.which("--tool", "opentofu")["version"] == "1.12.6"
    for constraint in ("~> 1.11.0", "1.11.5"):
        box.write(requiring(constraint))
        assert box.which("--tool", "opentofu")["version"] == "1.11.5"
    box.write(requiring("1.5.7"))
    box.write({"language.tf": 'language {\n  compatible_with {\n    opentofu = "< 1.12.4"\n  }\n}\n'})
    assert box.which("--tool", "opentofu")["version"] == "1.12.3"
