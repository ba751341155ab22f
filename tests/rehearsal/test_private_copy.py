"""What a private copy holds, and that nothing done in it reaches the repository."""

import os
import random
import subprocess
from pathlib import Path

import pytest

from tests.support.files import commit_all, write_files
from tests.support.mirror import PLATFORM
from tests.support.upgrading import snapshot
from tfwrap.base.files import is_under
from tfwrap.rehearsal import checkout
from tfwrap.rehearsal.checkout import Checkout
from tfwrap.rehearsal.layout import Size
from tfwrap.rehearsal.private_copy import PrivateCopy, remove


@pytest.fixture
def top(tmp_path):
    return tmp_path.resolve() / "work/repository"


def copy_of(top, root, *, for_terragrunt=False):
    folder = top.parent.parent / "tfwrap-rehearsal-test"
    folder.mkdir()
    copy = PrivateCopy(str(folder))
    copy.lay_out(Checkout(str(top), str(top.parent)).layout(str(top / root), for_terragrunt=for_terragrunt))
    return copy


def is_copied(copy, path):
    return os.path.isfile(copy.path(str(path)))


def links_out(copy):
    """The links in a copy that lead to anything outside it."""
    paths = (os.path.join(folder, name) for folder, inner, files in os.walk(copy.top) for name in (*inner, *files))
    return [path for path in paths if os.path.islink(path) and not is_under(os.path.realpath(path), copy.top)]


def test_only_what_the_tools_install_is_left_out(top):
    installed = [
        ".terraform/providers/p",
        ".terraform/modules/m",
        ".terraform/terraform.tfstate",
        ".terragrunt-cache/x",
    ]
    own = [".terraform/made.txt", "main.tf", "../far/node_modules/a.js", "../.build/app.zip"]
    write_files(top / "app", dict.fromkeys([*installed, *own], "x"))
    copy = copy_of(top, "app")
    assert not any(os.path.lexists(copy.path(str(top / "app" / name))) for name in installed)
    assert all(is_copied(copy, (top / "app" / name).resolve()) for name in own)
    assert copy.layout.is_whole


def test_past_the_limit_the_farthest_files_are_left_out_but_no_unit_is(top, monkeypatch):
    monkeypatch.setattr(checkout, "MOST_OF_REPOSITORY", Size(6, 1000))
    names = ["envs/app/main.tf", "envs/near.txt", *(f"far/away/{index}" for index in range(10)), "z/z/z/terragrunt.hcl"]
    write_files(top, {name: name for name in names})
    copy = copy_of(top, "envs/app", for_terragrunt=True)
    assert [name for name in names if is_copied(copy, top / name)] == [*names[:5], names[-1]]
    assert (copy.layout.is_whole, links_out(copy)) == (False, [])


def test_ignored_files_are_left_out_before_any_other(top, monkeypatch):
    monkeypatch.setattr(checkout, "MOST_OF_REPOSITORY", Size(15, 1000))
    kept = ["app/main.tf", "app/terraform.tfstate", "app/small/x.zip", "far/far/far/notes.md"]
    large = [f"app/vendor/{index}" for index in range(20)]
    write_files(top, dict.fromkeys([*kept, *large], "") | {".gitignore": "vendor/\nsmall/\n*.tfstate\n"})
    copy = copy_of(commit_all(top, "v1"), "app")
    assert [name for name in (*kept, *large) if is_copied(copy, top / name)] == kept


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("main.tf", 'module "m" { source = "../../other/lib" }'),
        ("main.tf", 'locals { a = file("${path.module}/../../other/data/a.txt") }'),
        ("main.tf", 'locals { a = file("../../other/da${var.rest}") }'),
        ("prod.auto.tfvars", 'folder = "../../other/data"'),
        ("settings.yaml", "folder: ../../other/data"),
        ("terragrunt.hcl", 'terraform { source = "${get_repo_root()}/../other//lib" }'),
    ],
)
def test_what_a_root_names_in_another_repository_is_copied(top, name, text):
    files = {"lib/main.tf": 'locals { a = file("${path.module}/../data/a.txt") }', "data/a.txt": ""}
    other = commit_all(write_files(top.parent / "other", files), "v1")
    unnamed = commit_all(write_files(top.parent / "unnamed", files), "v1")
    copy = copy_of(write_files(top, {f"app/{name}": text}), "app")
    assert (is_copied(copy, other / "data/a.txt"), is_copied(copy, unnamed / "data/a.txt")) == (True, False)


def test_no_link_leads_out_of_a_copy_wherever_the_users_lead(top):
    elsewhere = write_files(top.parent.parent / "elsewhere", {"v1/prod.tfvars": "a = 1", "v1/lib/main.tf": ""})
    (elsewhere / "current").symlink_to("v1")
    write_files(top, {"app/main.tf": "", "app/terraform-provider-notes.md": ""})
    (top / "app/terraform.tfvars").symlink_to(elsewhere / "current/prod.tfvars")
    (top / "app/lib").symlink_to("../" * 40 + str(elsewhere / "v1/lib"))
    (top / "app/everything").symlink_to("/")
    copy = copy_of(top, "app")
    names = ["terraform.tfvars", "lib/main.tf", "terraform-provider-notes.md"]
    assert all(is_copied(copy, top / "app" / name) for name in names)
    copy.write(str(top / "app/lib/new.tf"), b"")
    copy.write(str(top.parent.parent / "new/file"), b"")
    assert is_copied(copy, top / "app/lib/main.tf")
    assert links_out(copy) == []


def test_a_mirror_is_copied_for_the_root_that_names_it_and_only_for_this_system(top):
    own, other = (
        f"app/terraform.d/plugins/h/n/t/1.0.0/{each}/terraform-provider-t" for each in (PLATFORM, "solaris_amd64")
    )
    write_files(top, {own: bytes(2**20), other: bytes(2**20), "db/main.tf": ""})
    copy = copy_of(top, "app")
    assert (is_copied(copy, top / own), is_copied(copy, top / other), links_out(copy)) == (True, False, [])
    copy.lay_out(Checkout(str(top), str(top.parent)).layout(str(top / "db")))
    assert (is_copied(copy, top / own), copy.layout.is_whole) == (False, True)


def test_a_copy_is_put_back_whatever_a_run_did_to_it(top):
    names = [f"{folder}/{name}" for folder in ("a", "a/b", "c") for name in "xy"]
    write_files(top, {name: name for name in names})
    (top / "a/link").symlink_to(top / "c/x")
    copy = copy_of(top, "a")
    original, laid = snapshot(top), snapshot(copy.path(str(top)))
    draw = random.Random(20)
    for _ in range(60):
        for name in draw.sample([*names, "a/link", "a/new", "c/new/deep"], 3):
            path = Path(copy.path(str(top / name)))
            match draw.randrange(4):
                case 0:
                    copy.write(str(top / name), draw.choice([None, b"edited"]))
                case 1 if path.parent.is_dir() and (path.exists() or not path.is_symlink()):
                    path.write_text(name.upper())
                case 2:
                    remove(str(path))
                case 3 if name.startswith("a/b"):
                    remove(str(path.parent))
        copy.lay_out(copy.layout)
        assert snapshot(copy.path(str(top))) == laid
    assert snapshot(top) == original


@pytest.mark.parametrize("kind", ["clone", "worktree", "submodule"])
def test_git_takes_the_copy_for_the_checkout_and_leaves_the_real_repository_alone(top, kind):
    def git(folder, *args):
        command = ["git", "-c", "protocol.file.allow=always", *args]
        return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout.strip()

    origin = commit_all(write_files(top.parent / "origin", {"main.tf": ""}), "v1")
    root = top / "inner" if kind == "submodule" else top
    if kind == "clone":
        git(origin, "clone", ".", top)
    elif kind == "worktree":
        git(origin, "worktree", "add", top)
    else:
        git(commit_all(write_files(top, {"README": ""}), "v0"), "submodule", "add", origin, "inner")
    copy = copy_of(top, root)
    before = snapshot(top.parent)
    assert git(copy.path(str(root)), "rev-parse", "--show-toplevel") == copy.path(str(root))
    assert git(copy.path(str(root)), "describe", "--tags", "--dirty") == "v1"
    for change in (["tag", "v2"], ["config", "user.name", "other"], ["hash-object", "-w", ".git/config"]):
        git(copy.path(str(root)), *change)
    assert links_out(copy) == []
    assert snapshot(top.parent) == before
