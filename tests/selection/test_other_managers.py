"""Other managers' shims are never run, and their variables mean what they mean there.

tfenv, tofuenv and asdf are in no package registry. To try their real shims too, set TFWRAP_TEST_MANAGERS to a folder
that holds checkouts of them, named tfenv*, tofuenv* and asdf* (for asdf, 0.15 or earlier).
"""

import base64
import json
import os
import shutil
from pathlib import Path

import pytest

from tests.support import binaries
from tests.support.files import write_files
from tests.support.mirror import stand_in
from tests.support.projects import release, requiring

CHECKOUTS = sorted(Path(os.environ.get("TFWRAP_TEST_MANAGERS", os.devnull)).glob("*"))


def behind_the_shims(box, *folders):
    return {"PATH": os.pathsep.join([box.env["PATH"], *map(str, folders), os.defpath])}


@pytest.mark.parametrize("form", ["link", "copy"])
def test_the_shim_of_the_real_mise_is_not_run(box, form):
    release(box, "1.9.8")
    shim = box.root / "anywhere/terraform"
    shim.parent.mkdir()
    (os.symlink if form == "link" else shutil.copy)(binaries.program("mise"), shim)
    before = set(box.home.rglob("*"))
    assert box.which(env=behind_the_shims(box, shim.parent))["installed_by"] == "tfenv"
    assert {path for path in set(box.home.rglob("*")) - before if "mise" in str(path.relative_to(box.home))} == set()


def test_no_compiled_program_is_run_unless_it_is_terraform(box):
    """As tenv's shim is, Terragrunt is written in Go, on Terraform's libraries."""
    shim = box.root / "anywhere/terraform"
    shim.parent.mkdir()
    shim.symlink_to(binaries.program("terragrunt"))
    assert "another program" in box.tfwrap("add", shim, status=2).stderr


def test_every_real_release_is_recognised():
    from tfwrap.binaries.system import is_shim

    assert binaries.installed()
    assert [path for path in binaries.installed().values() if is_shim(str(path))] == []


@pytest.mark.parametrize("wrapper", [None, 'exec "{shim}" "$@"', 'PATH="{folder}"; exec terraform "$@"'])
def test_a_script_that_names_a_manager_is_not_run_and_nor_is_one_that_may_lead_to_it(box, wrapper):
    release(box, "1.9.8")
    shim = box.program(box.root / "a/terraform", f"#!/bin/sh\n: > {box.root}/ran\ntfenv-exec\n")
    folders = [shim.parent]
    if wrapper:
        script = f"#!/bin/sh\n{wrapper.format(shim=shim, folder=shim.parent)}\n"
        folders.insert(0, box.program(box.root / "b/terraform", script).parent)
    assert box.running(env=behind_the_shims(box, *folders)) == "1.9.8"
    assert not (box.root / "ran").exists()


def test_a_plain_wrapper_on_path_still_counts_as_the_binary(box):
    wrapper = box.program(box.root / "b/terraform", f'#!/bin/sh\nexec {binaries.real("1.5.7")} "$@"\n')
    assert box.running(env=behind_the_shims(box, wrapper.parent)) == "1.5.7"


if CHECKOUTS:

    @pytest.mark.parametrize("checkout", CHECKOUTS, ids=lambda path: path.name)
    def test_the_real_shim_of_a_checkout_is_not_run(box, outside, checkout):
        manager = shutil.copytree(checkout, box.root / "manager", symlinks=True)
        command, title = ("tofu", "tofu 1.9.1") if checkout.name.startswith("tofuenv") else ("terraform", "1.9.8")
        env = behind_the_shims(box, manager / "bin") | {"TFENV_REMOTE": outside.url, "TOFUENV_REMOTE": outside.url}
        if checkout.name.startswith("asdf"):
            box.program(box.home / ".asdf/installs/terraform/1.2.3/bin/terraform", stand_in("1.2.3"))
            (box.home / ".asdf/plugins/terraform/bin").mkdir(parents=True)
            box.run(manager / "bin/asdf", "reshim", "terraform", env=env)
            env = behind_the_shims(box, box.home / ".asdf/shims", manager / "bin")
        box.mirror.add_real(title)
        write_files(box.root, {"spy.sh": f'echo "$0" >> {box.root}/ran\n'})
        env["BASH_ENV"] = box.root / "spy.sh"  # every bash script runs this first
        assert box.running(command, env=env) == title.removeprefix("tofu ")
        assert (outside.requests, (box.root / "ran").exists()) == ([], False)
        box.run("sh", "-c", f"PATH={env['PATH'].partition(':')[2]} {command} version", env=env, status=None)
        assert (box.root / "ran").exists(), "without tfwrap, the shim does run"


def test_tfswitchs_file_in_the_home_directory_is_a_default_and_its_variable_beats_the_rest(box):
    box.have("1.5.7", "1.9.8", "1.10.3", real=False)
    write_files(box.home, {".tfswitch.toml": 'version = "1.5.7"\n'})
    assert box.running() == "1.5.7"
    box.write(requiring(">= 1.9"))
    assert box.terraform("validate").stdout.startswith("Terraform v1.10.3")
    box.write({".terraform-version": "1.10.3"})
    assert box.running(env={"TF_VERSION": "1.9.8"}) == "1.9.8"
    assert box.running(env={"TF_VERSION": "1.9.8", "TF_PRODUCT": "opentofu"}) == "1.10.3"


def test_without_tfswitch_its_variable_overrides_no_file_and_tensorflows_values_are_ignored(box):
    box.have("1.5.7", "1.9.8", real=False)
    assert box.running(env={"TF_VERSION": "1.5.7"}) == "1.5.7"
    assert box.running(env={"TF_VERSION": "2.15.0"}) == "1.9.8"
    box.write({".terraform-version": "1.9.8"})
    assert box.running(env={"TF_VERSION": "1.5.7"}) == "1.9.8"


def test_tenvs_variables(box):
    box.mirror.add_stand_ins("1.5.7", "1.9.8")
    box.env |= {"TFWRAP_MIRROR": None, "TFENV_REMOTE": box.mirror.url, "TFENV_TERRAFORM_DEFAULT_VERSION": "1.5.7"}
    off = {"TENV_AUTO_INSTALL": "false", "TFENV_AUTO_INSTALL": "true"}
    assert "automatic installs are off" in box.terraform("version", env=off, status=1).stderr
    assert "no build for linux_386" in box.terraform("version", env={"TENV_ARCH": "386"}, status=1).stderr
    box.mirror.requests.clear()
    assert box.running(env={"TFENV_REMOTE_USER": "me", "TFENV_REMOTE_PASSWORD": "p@ss/#"}) == "1.5.7"
    expected = "Basic " + base64.b64encode(b"me:p@ss/#").decode()
    assert {headers["Authorization"] for _, headers in box.mirror.requests} == {expected}
    assert not any(b"p%40ss" in path.read_bytes() for path in box.store.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("path", "listing"),
    [
        ("/remote/opentofu/opentofu/releases/download/", '<a href="v1.9.1/">v1.9.1/</a>'),
        ("/remote", json.dumps([{"name": "v1.9.1"}])),
    ],
    ids=["tenv", "tofuenv"],
)
def test_opentofu_is_listed_where_each_manager_lists_it(box, path, listing):
    box.mirror.files[path] = listing.encode()
    env = {"TFWRAP_MIRROR": None, "TOFUENV_REMOTE": f"{box.mirror.url}/remote"}
    assert box.which("--tool", "opentofu", env=env)["version"] == "1.9.1"


@pytest.mark.parametrize(("installed", "newest"), [("terraform 1.5.7", "1.15.5"), ("tofu 1.9.1", "tofu 1.11.5")])
def test_the_binary_behind_the_wrapper_of_a_setup_action_is_the_one_on_path(box, installed, newest):
    release(box, newest)
    command, number = installed.split()
    folder = box.root / "runner"
    box.program(folder / command, "#!/usr/bin/env node\n" + "// bundled libraries\n" * 70_000)
    (folder / f"{command}-bin").symlink_to(binaries.real(installed))
    assert box.running(command, env=behind_the_shims(box, folder)) == number
