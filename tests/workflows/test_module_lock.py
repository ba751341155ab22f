"""The module lock, through the shim, on real binaries and loopback servers."""

import json
import os
import random
import shutil
import tomllib

import pytest

from tests.support import binaries
from tests.support.registries import TOKEN, Registry, Repository
from tests.support.seeds import seeds

SEEDS = seeds(2)
RELEASES = ("1.3.9", "1.15.5", "tofu 1.11.5", "1.5.7", "1.9.8", "tofu 1.9.1")
# As format 2 was first written. Every later tfwrap must open it, and work out the same digest.
FORMAT_2 = """\
# Written by `tfwrap lock` and `tfwrap upgrade`. Commit it.
format = 2

[modules."net"]
source = "acme/net/aws"
version = "1.0.0"
sha256 = "5132043916c1c57b8d7a9dd1526bce7157d6b392d43be4ca310905df4d379355"
"""


def module(mark, calls=""):
    return {"main.tf": f'output "mark" {{\n  value = "{mark}"\n}}\n{calls}'}


def call(name, source, version=None):
    constraint = f'  version = "{version}"\n' if version else ""
    return f'module "{name}" {{\n  source = "{source}"\n{constraint}}}\n'


class Project:
    def __init__(self, box, registry):
        self.box = box
        self.registry = registry
        self.data = box.project / ".terraform"
        self.lock_path = box.project / ".tfwrap.lock"
        self.command = ""

    def start(self, calls, release="1.9.8"):
        name, _, version = release.rpartition(" ")
        self.command = name or "terraform"
        self.box.have(release)
        self.box.env |= self.registry.environment()
        self.box.write({"main.tf": calls, ".opentofu-version" if name else ".terraform-version": version})

    def run(self, *args, **options):
        return self.box.run(self.command, *args, "-no-color", **options)

    def lock(self, **options):
        result = self.box.tfwrap("lock", "--modules", **options)
        self.locked = tomllib.loads(self.lock_path.read_text())["modules"] if self.lock_path.exists() else {}
        return result

    def fresh_init(self, *args, **options):
        shutil.rmtree(self.data, ignore_errors=True)
        return self.run("init", *args, **options)

    def installed(self):
        """What each call would run: its folder as `path.module` gives it, and its code."""
        records = json.loads((self.data / "modules/modules.json").read_text())["Modules"]
        return {
            each["Key"]: (each["Dir"], (self.box.project / each["Dir"] / "main.tf").read_text()) for each in records
        }

    def mark(self, key):
        return self.installed()[key][1].split('"')[3]


@pytest.fixture
def project(box):
    with Registry(box.root / "registry") as registry:
        registry.add_module("acme/net/aws", "1.0.0", module("net 1.0.0") | {"user_data.sh": "echo one\n"})
        yield Project(box, registry)


@pytest.fixture
def locked(project):
    project.start(call("net", "acme/net/aws", "~> 1.0"))
    project.lock()
    project.registry.add_module("acme/net/aws", "1.1.0", module("net 1.1.0"))
    return project


class Tree:
    """Modules of every kind of source, which call each other. `publish` gives each a newer version."""

    def __init__(self, project, seed):
        self.project = project
        self.random = random.Random(seed)
        kinds = ["registry", "branch", "tag", "archive", "local", "inner"] + self.random.choices(
            ["registry", "tag"], k=2
        )
        self.random.shuffle(kinds)
        self.kinds = dict(enumerate(kinds))
        self.repositories = {}
        self.calls = {}

    def publish(self, minor):
        for number in reversed(self.kinds):
            self.calls[number] = getattr(self, f"_{self.kinds[number]}")(number, minor)

    def _files(self, number, minor, *, local=False):
        """A local module is the user's own, and only another of those can call it."""
        below = [each for each in self.calls if each > number and (local or self.kinds[each] != "local")]
        chosen = self.random.sample(below, min(len(below), self.random.randint(0, 2)))
        calls = "".join(call(f"m{each}", *self.calls[each]) for each in chosen)
        files = module(f"{number} at {minor}", calls + ("" if local else call("own", "./own")))
        return files | {"own/main.tf": f"# {minor}\n", ".hidden": f"{minor}"}

    def _registry(self, number, minor):
        self.project.registry.add_module(f"acme/m{number}/aws", f"1.{minor}.0", self._files(number, minor))
        return f"acme/m{number}/aws", "~> 1.0"

    def _inner(self, number, minor):
        """The registry names one folder of the archive, and the call another inside that."""
        files = {f"top-{minor}/sub/{path}": text for path, text in self._files(number, minor).items()}
        location = self.project.registry.add_archive(f"m{number}-{minor}.zip", files) + f"//top-{minor}"
        self.project.registry.add_module(f"acme/m{number}/aws", f"1.{minor}.0", location=location)
        return (f"registry.example.com/acme/m{number}/aws//sub",)

    def _repository(self, number):
        if number not in self.repositories:
            self.repositories[number] = Repository(self.project.box.root / f"git{number}")
        return self.repositories[number]

    def _branch(self, number, minor):
        self._repository(number).commit(self._files(number, minor))
        return (self._repository(number).source + self.random.choice(["", "?ref=main", "?depth=1&ref=main"]),)

    def _tag(self, number, minor):
        self._repository(number).commit(self._files(number, minor), f"v1.{minor}.0")
        return (f"{self._repository(number).source}?ref=v1.{minor}.0" + self.random.choice(["", "&depth=1"]),)

    def _archive(self, number, minor):
        return (self.project.registry.add_archive(f"m{number}-{minor}.zip", self._files(number, minor)),)

    def _local(self, number, minor):
        if minor == 0:
            self.project.box.write({f"../shared/{k}": v for k, v in self._files(number, 0, local=True).items()})
            (self.project.box.project / "linked").symlink_to("../shared")
        return ("./linked",)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_fresh_init_installs_the_locked_tree_after_newer_versions_are_published(project, seed):
    tree = Tree(project, seed)
    tree.publish(0)
    chosen = [0, *tree.random.sample(sorted(tree.calls), 4)]
    calls = [call(f"top{place}", *tree.calls[number]) for place, number in enumerate(chosen)]
    project.start("".join(calls) + call("net", "acme/net/aws"), RELEASES[seed % len(RELEASES)])
    project.run("init")
    before = project.installed()
    if seed % 2:
        shutil.rmtree(project.data)
    project.lock()
    written = project.lock_path.read_bytes()

    tree.publish(1)
    project.registry.add_module("acme/net/aws", "2.0.0", module("net 2.0.0"))
    result = project.fresh_init(env={"TFWRAP_FROZEN": "if-locked"})
    assert (project.installed(), "Downloading" in result.stdout) == (before, False)
    assert project.run("plan").stderr == ""
    project.lock()
    assert project.lock_path.read_bytes() == written

    project.run("init", "-upgrade")
    assert project.installed() != before
    project.run("get")
    assert {key: project.installed()[key] for key in before} == before


def test_a_project_with_no_module_lock_sees_no_change(project):
    project.start(call("net", "acme/net/aws"))
    result = project.run("init")
    assert (result.stderr, sorted(os.listdir(project.data / "modules"))) == ("", ["modules.json", "net"])


@pytest.mark.parametrize("retype", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_format_2_is_what_is_written_and_it_opens(locked, retype):
    assert locked.lock_path.read_text() == FORMAT_2
    locked.box.write({".tfwrap.lock": retype(FORMAT_2)})
    assert locked.fresh_init().stderr == "tfwrap: installed 1 module from .tfwrap.lock\n"
    assert locked.mark("net") == "net 1.0.0"


def test_the_release_and_the_modules_share_the_file_which_is_format_1_again_with_no_modules(locked):
    box = locked.box
    box.mirror.add_real("1.9.8")
    box.tfwrap("lock")
    assert set(tomllib.loads(locked.lock_path.read_text())) == {"format", "terraform", "modules"}
    box.write({"main.tf": ""})
    assert "calls no remote module" in box.tfwrap("lock", "--modules").stdout
    table = tomllib.loads(locked.lock_path.read_text())
    assert (table["format"], set(table)) == (1, {"format", "terraform"})


def test_locking_keeps_what_is_installed_and_gives_a_new_call_the_newest(project):
    project.start(call("net", "acme/net/aws"))
    project.run("init")
    project.registry.add_module("acme/net/aws", "1.1.0", module("net 1.1.0"))
    project.box.write({"more.tf": call("more", "acme/net/aws")})
    assert project.lock().stdout == "locked 2 modules in .tfwrap.lock\n  more: 1.1.0\n  net: 1.0.0\n"


def test_init_upgrade_takes_a_newer_module_which_is_announced_until_it_is_locked(locked):
    locked.run("init")
    assert locked.box.warm_up("terraform", "plan", "-no-color").stderr == ""
    locked.run("init", "-upgrade")
    assert locked.mark("net") == "net 1.1.0"
    problem = "module.net is installed at 1.1.0, and .tfwrap.lock has 1.0.0"
    assert problem in locked.box.warm_up("terraform", "plan", "-no-color").stderr
    assert problem in locked.run("plan", env={"TFWRAP_FROZEN": "if-locked"}, status=1).stderr
    (finding,) = [each for each in locked.box.findings(status=1) if each["severity"] == "error"]
    assert (finding["rule"], finding["message"], finding["line"]) == ("stale-lock", problem, 1)
    assert "net: 1.0.0 -> 1.1.0" in locked.lock().stdout
    assert locked.run("plan").stderr == ""
    locked.box.tfwrap("check")


@pytest.mark.parametrize(
    ("calls", "problem"),
    [
        (call("net", "acme/net/aws", ">= 1.1"), "module.net no longer asks for acme/net/aws 1.0.0"),
        (call("other", "acme/net/aws"), "module.other is not in .tfwrap.lock"),
    ],
)
def test_a_call_that_the_lock_does_not_cover_is_announced_fails_check_and_stops_a_frozen_init(locked, calls, problem):
    locked.box.write({"main.tf": calls})
    assert problem in locked.box.tfwrap("check", status=1).stdout
    assert problem in locked.run("init", env={"TFWRAP_FROZEN": "true"}, status=1).stderr
    assert not locked.data.exists()
    assert problem in locked.run("init").stderr
    assert "net 1.1.0" in str(locked.installed())


@pytest.mark.parametrize(("kind", "file"), [("registry", ".bin/run"), ("tag", "main.tf"), ("archive", "main.tf")])
def test_content_that_was_replaced_under_its_name_stops_init_and_is_not_installed(project, kind, file):
    repository = Repository(project.box.root / "git")

    def publish(text):
        files = {"main.tf": "", ".bin/run": ""} | {file: text}
        repository.commit(files, "v1")
        project.registry.add_module("acme/app/aws", "1.0.0", files)
        archive = project.registry.add_archive("app.zip", files)
        return {"registry": "acme/app/aws", "tag": f"{repository.source}?ref=v1", "archive": archive}[kind]

    project.start(call("app", publish("# first")))
    project.lock()
    publish("# second")
    reason = {"registry": "version 1.0.0 of acme/app/aws has other", "tag": "the tag v1 of", "archive": "app.zip has"}
    assert reason[kind] in project.run("init", env={"TFWRAP_CHECKS": "off"}, status=1).stderr
    assert not list(project.data.rglob("main.tf*"))
    assert "app has other content than was locked" in project.lock().stderr
    project.run("init")


def test_an_installed_module_that_was_edited_is_announced_and_put_back_but_its_own_files_are_kept(locked):
    locked.run("init")
    (locked.data / "modules/net/build.zip").write_text("made by a plan")
    locked.registry.requests.clear()
    assert (locked.run("plan").stderr, locked.run("init").stderr, locked.registry.requests) == ("", "", [])
    assert (locked.data / "modules/net/build.zip").exists()
    for name in ("user_data.sh", "added.tf"):
        (locked.data / "modules/net" / name).write_text("# edited")
        assert "the installed files of module.net differ from 1.0.0" in locked.run("plan").stderr
        assert "installed 1 module" in locked.run("init").stderr


BUILDING = """
data "archive_file" "z" {
  type        = "zip"
  source_file = "${path.module}/index.py"
  output_path = "${path.module}/lambda.zip"
}
resource "terraform_data" "fn" {
  provisioner "local-exec" {
    command = "grep -c stale ${data.archive_file.z.output_path} > found; true"
  }
}
"""


@pytest.mark.parametrize("first_init", ["terraform", "bare"])
def test_an_archive_that_a_module_rebuilt_is_the_one_that_a_saved_plan_applies(project, first_init):
    box = project.box
    repository = Repository(box.root / "git")
    repository.commit({"main.tf": BUILDING, "index.py": "a", "lambda.zip": "stale"}, "v1.0.0")
    box.have("1.9.8")
    box.write({"main.tf": call("m", f"{repository.source}?ref=v1.0.0"), ".terraform-version": "1.9.8"})
    project.lock()
    box.run(binaries.real("1.9.8") if first_init == "bare" else "terraform", "init")
    box.terraform("plan", "-out=saved")
    assert box.terraform("init").stderr == ""
    box.terraform("apply", "saved")
    assert (box.project / "found").read_text() == "0\n"
    assert "differ" not in box.terraform("plan").stderr + box.tfwrap("check").stdout
    (project.data / "modules/m/main.tf").write_text(BUILDING + "# edited")
    assert "the installed files of module.m differ" in box.terraform("plan").stderr


def test_a_branch_that_only_gained_a_file_is_told_from_the_locked_commit(project):
    repository = Repository(project.box.root / "git")
    first = repository.commit(module("app"))
    project.start(call("app", repository.source))
    project.lock()
    project.run("init")
    second = repository.commit({"policies/admin.json": "{}"})
    project.run("get", "-update")
    assert f"module.app differ from {first[:12]}" in project.run("plan").stderr
    assert f"app: {first[:12]} -> {second[:12]}" in project.lock().stdout


def test_a_newer_nested_module_that_is_broken_is_never_fetched(project):
    project.registry.add_module("acme/app/aws", "1.0.0", module("app", call("net", "acme/net/aws")))
    project.start(call("app", "acme/app/aws"), "1.15.5")
    project.lock()
    project.registry.add_module("acme/net/aws", "2.0.0", {"main.tf": "}"})
    project.fresh_init()
    project.lock()
    assert (project.mark("app.net"), project.registry.count("2.0.0.zip")) == ("net 1.0.0", 0)


def test_two_names_for_one_package_each_lock_its_hidden_files(project):
    location = project.registry.add_archive("both.zip", {"a/main.tf": "", "b/main.tf": "", ".settings": "x"})
    for name in "ab":
        project.registry.add_module(f"acme/{name}/aws", "1.0.0", location=f"{location}//{name}")
    others = "".join(call(f"a{number}", f"{location}//a?n={number}") for number in range(3))  # so a and b share a run
    project.start(call("a", "acme/a/aws") + others + call("b", "acme/b/aws"))
    project.lock()
    assert project.locked["a"]["sha256"] == project.locked["b"]["sha256"]
    project.fresh_init()
    assert (project.data / "modules/b/.settings").exists()


def test_credentials_are_used_may_change_and_reach_neither_the_lock_nor_a_message(project):
    repository = Repository(project.box.root / "git")
    repository.commit(module("git"), "v1")

    def sources(password):
        login = f"ci:{password}"
        git = project.registry.add_repository("app.git", repository, login=login).replace("//", f"//{login}@")
        archive = project.registry.add_archive("app.zip", module("zip"), login=login).replace("//", f"//{login}@")
        return call("git", f"git::{git}?ref=v1") + call("zip", f"{archive}?s={password}") + call("net", "acme/net/aws")

    project.start(sources("hunter1"))
    said = project.lock().stdout
    project.run("init")
    project.box.write({"main.tf": sources("hunter2")})
    assert "Downloading" not in project.run("init").stdout
    said += project.fresh_init().stderr
    sources("hunter3")
    failure = project.fresh_init(status=1).stderr
    assert "cannot fetch module.git: Failed to download module" in failure
    kept = b"".join(path.read_bytes() for path in project.box.store.rglob("*") if path.is_file())
    for text in (said, failure, project.lock_path.read_text(), kept.decode(errors="replace")):
        assert "hunter" not in text
        assert TOKEN not in text


def test_a_locked_version_that_is_gone_is_an_error_and_no_other_is_installed(locked):
    del locked.registry.files["/archives/acme/net/aws/1.0.0.zip"]
    error = locked.run("init", status=1).stderr
    assert "cannot fetch module.net" in error
    assert "404" in error
    assert not (locked.data / "modules/net").exists()


@pytest.mark.parametrize("release", ["tofu 1.11.5", "1.15.5"])
def test_a_source_and_a_version_that_variables_give_are_locked(project, release):
    const = "" if "tofu" in release else "const = true"
    variables = f'variable "name" {{\n{const}\n}}\nlocals {{\n  range = "~> 1.0"\n}}\n'
    project.start(variables + call("net", "acme/${var.name}/aws", "${local.range}"), release)
    project.lock(env={"TF_VAR_name": "net"})
    project.registry.add_module("acme/net/aws", "1.1.0", module("net 1.1.0"))
    project.fresh_init("-var=name=net")
    assert project.mark("net") == "net 1.0.0"


def test_chdir_and_a_data_folder_of_another_name_are_followed(locked):
    locked.box.run("terraform", "-chdir=project", "get", cwd=locked.box.project.parent, env={"TF_DATA_DIR": "../data"})
    assert "net 1.0.0" in (locked.box.project.parent / "data/modules/net/main.tf").read_text()


def test_each_terragrunt_unit_has_its_own_lock(project):
    box = project.box
    project.start("")
    (box.project / "main.tf").unlink()
    (box.root / "programs/terragrunt").symlink_to(binaries.program("terragrunt"))
    box.write({"app/main.tf": call("net", "acme/net/aws"), "live/terragrunt.hcl": 'terraform {\n source = "../app"\n}'})
    box.env["TG_TF_PATH"] = "terraform"
    assert box.tfwrap("lock", "--modules", "-r").stdout == "locked 1 module in live/.tfwrap.lock\n  net: 1.0.0\n"
    project.registry.add_module("acme/net/aws", "1.1.0", module("net 1.1.0"))
    shutil.rmtree(box.project / "live/.terragrunt-cache")
    box.run("terragrunt", "plan", cwd=box.project / "live")
    (installed,) = box.project.glob("live/.terragrunt-cache/*/*/.terraform/modules/net/main.tf")
    assert "net 1.0.0" in installed.read_text()
    box.run("terragrunt", "init", "-upgrade", cwd=box.project / "live")
    assert "net: 1.0.0 -> 1.1.0" in box.tfwrap("lock", "--modules", "live").stdout
    box.write({"app/more.tf": call("more", "acme/net/aws")})
    assert "module.more is not in .tfwrap.lock" in box.tfwrap("check", "live", status=1).stdout
