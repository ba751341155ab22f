import itertools
import json
import os
import random

import pytest

from tests.support import binaries
from tests.support.files import commit_all, world_in, write_files
from tests.support.mirror import zipped
from tests.support.seeds import seeds
from tfwrap.base.tools import BY_NAME, TERRAFORM
from tfwrap.language.tree import Loader

SEEDS = seeds(1)
PACKAGE = {"main.tf": "# top\n", "m/main.tf": 'module "inner" {\n  source = "../n/"\n}\n', "n/main.tf": "# n\n"}
SUBDIRECTORIES = ("", "//", "//.", "//m", "//m/", "//./m", "///m", "//n/../m", "//m//", "//m/..")


def load(root, tool=TERRAFORM, **options):
    return Loader(world_in(root)).load(tool, str(root), **options)


def folders_by_key(module, prefix=""):
    found = {}
    for name, call in module.calls.items():
        found[prefix + name] = call.module and call.module.folder.path
        found |= folders_by_key(call.module, f"{prefix}{name}.") if call.module else {}
    return found


def recorded_folders(root):
    records = json.loads((root / ".terraform/modules/modules.json").read_text())["Modules"]
    return {each["Key"]: str((root / each["Dir"]).resolve()) for each in records if each["Key"]}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("release", ["terraform 0.13.7", "terraform 1.3.9", "terraform 1.15.5", "tofu 1.11.5"])
def test_every_call_finds_the_module_that_a_real_init_installed(box, release, seed):
    repository = commit_all(write_files(box.root / "package", PACKAGE), tag="v1")
    box.mirror.files["/m.zip"] = zipped(PACKAGE)
    packages = [(f"git::file://{repository}", "?ref=v1"), (f"git::{repository}", "?ref=v1&depth=1")]
    packages += [(f"{box.mirror.url}/m.zip", ""), (f"{box.mirror.url}/m.zip", "?archive=zip"), (repository, "")]
    spellings = list(itertools.product(packages, SUBDIRECTORIES))
    chosen = random.Random(f"{release} {seed}").sample(spellings, 12)
    calls = {f"m{at}": {"source": f"{start}{middle}{end}"} for at, ((start, end), middle) in enumerate(chosen)}
    box.write({"main.tf.json": json.dumps({"module": calls})})
    box.run(binaries.real(release), "get")
    config = load(box.project, BY_NAME[release.split()[0]])
    assert folders_by_key(config.root) == recorded_folders(box.project)


@pytest.mark.parametrize(
    ("release", "declared", "source"),
    [
        ("terraform 1.15.5", 'variable "s" {\n  const = true\n  default = "./b"\n}\n', "var.s"),
        ("tofu 1.11.5", 'locals {\n  s = "b"\n}\n', '"./${local.s}"'),
    ],
)
def test_a_computed_source_is_what_init_recorded_until_the_next_init(box, release, declared, source):
    box.write({"main.tf": 'module "a" {\n  source = "./a"\n}\n', "a/b/main.tf": ""})
    box.write({"a/main.tf": f'{declared}module "b" {{\n  source = {source}\n}}\n'})
    box.run(binaries.real(release), "init")
    tool = BY_NAME[release.split()[0]]
    assert folders_by_key(load(box.project, tool).root) == recorded_folders(box.project)
    assert [call.address for call in load(box.project, tool, computed=False).unknown_calls] == ["module.a.module.b"]


def test_a_link_that_was_retargeted_leads_where_the_binary_still_goes(box):
    box.write({"main.tf": 'module "m" {\n  source = "./link"\n}\n', "old/main.tf": "", "new/main.tf": ""})
    for target in ("old", "new"):
        (box.project / "link").unlink(missing_ok=True)
        (box.project / "link").symlink_to(target)
        box.run(binaries.real("1.9.8"), "init")
    assert folders_by_key(load(box.project).root) == recorded_folders(box.project) == {"m": str(box.project / "old")}


def test_what_was_installed_beneath_a_changed_call_is_not_used(box):
    inner = 'module "inner" {\n  source = "./inner"\n}\n'
    box.write({"a/main.tf": inner, "b/main.tf": inner, "a/inner/main.tf": "", "b/inner/main.tf": ""})
    box.write({"main.tf": 'module "m" {\n  source = "./a"\n}\n'})
    box.run(binaries.real("1.9.8"), "get")
    box.write({"main.tf": 'module "m" {\n  source = "./b"\n}\n'})
    assert folders_by_key(load(box.project).root)["m.inner"] == str(box.project / "b/inner")


def test_a_folder_that_is_called_twice_is_one_module_after_init_too(box):
    twice = 'module "x" {{\n  source = "{0}"\n}}\nmodule "y" {{\n  source = "{0}"\n}}\n'
    box.write({"main.tf": twice.format("./a"), "a/main.tf": twice.format("../b"), "b/main.tf": ""})
    box.run(binaries.real("1.9.8"), "get")
    assert len(load(box.project).modules) == 3


@pytest.mark.parametrize(
    ("constraint", "version", "fits"),
    [
        ("~> 1.2", "1.4.0", True),
        ("1.4.0", "1.4.0+build.5", True),
        ("2.0.0-rc1", "2.0.0-rc1", True),
        ("~> 2.0.0-rc1", "2.0.0-rc2", True),
        (">= 1.0", "2.0.0-rc1", False),
        ("~> 2.0", "1.4.0", False),
    ],
)
def test_a_recorded_version_fits_where_the_binary_takes_it(box, constraint, version, fits):
    record = {"Key": "m", "Source": "registry.terraform.io/a/b/c", "Version": version, "Dir": "m"}
    box.write({"main.tf": f'module "m" {{\n  source = "a/b/c"\n  version = "{constraint}"\n}}\n', "m/main.tf": ""})
    box.write({".terraform/modules/modules.json": json.dumps({"Modules": [record]})})
    box.run(binaries.real("1.9.8"), "validate", status=0 if fits else 1)
    installed = load(box.project).root.calls["m"].installed
    assert (installed and installed.version) == (version if fits else None)


def test_a_record_of_terraform_1_2_has_its_subdirectory_after_the_query(tmp_path):
    record = {"Key": "m", "Source": "git::https://github.com/o/r.git?ref=v1//sub", "Dir": "m"}
    write_files(tmp_path, {"main.tf": 'module "m" {\n  source = "github.com/o/r//sub?ref=v1"\n}\n', "m/main.tf": ""})
    write_files(tmp_path, {".terraform/modules/modules.json": json.dumps({"Modules": [record]})})
    assert not load(tmp_path).unknown_calls


def test_the_modules_that_terraform_0_11_installed_are_found(box):
    package = {
        name: f'{text}variable "in_{os.path.dirname(name)}" {{ default = 1 }}\n' for name, text in PACKAGE.items()
    }
    repository = commit_all(write_files(box.root / "package", package), tag="v1")
    box.write({"main.tf": f'module "a" {{\n  source = "git::file://{repository}//m/?ref=v1"\n}}\n'})
    box.run(binaries.real("0.11.14"), "get")
    config = load(box.project)
    assert [module.folder.of("variable")[0].name for module in config.modules[1:]] == ["in_m", "in_n"]


def test_exclude_sees_into_a_module_whose_source_init_respelled(box):
    box.have("1.9.8")
    resources = 'resource "terraform_data" "a" {}\nresource "terraform_data" "b" {}\n'
    repository = commit_all(write_files(box.root / "package", {"m/main.tf": resources}), tag="v1")
    box.write({"main.tf": f'module "m" {{\n  source = "git::file://{repository}//m/?ref=v1"\n}}\n'})
    box.write({".terraform-version": "1.9.8"})
    box.terraform("init")
    assert "1 to add" in box.terraform("plan", "-no-color", "-exclude=module.m.terraform_data.b").stdout
    assert "not read" not in box.tfwrap("check", "--strict").stdout
