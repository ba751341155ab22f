"""What a private copy holds, and that nothing done in it reaches the repository."""

import os
import random
import subprocess
from pathlib import Path

import pytest

from tests.support.files import commit_all, write_files
from tests.support.upgrading import snapshot
from tfwrap.rehearsal import checkout
from tfwrap.rehearsal.checkout import Checkout, Size
from tfwrap.rehearsal.private_copy import PrivateCopy, remove


@pytest.fixture
def top(tmp_path):
    return tmp_path.resolve() / "work/repository"


def copy_of(top, root, *, for_terragrunt=False):
    copy = PrivateCopy(str(top.parent.parent / "tfwrap-rehearsal-test"))
    os.mkdir(copy.top)
    copy.lay_out(Checkout(str(top), str(top.parent)).layout(str(top / root), for_terragrunt=for_terragrunt))
    return copy


def is_copied(copy, path):
    return os.path.realpath(copy.path(str(path))) != str(path)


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


def test_past_the_limit_the_farthest_files_are_links_but_no_unit_is(top, monkeypatch):
    monkeypatch.setattr(checkout, "MOST_OF_REPOSITORY", Size(6, 1000))
    names = ["envs/app/main.tf", "envs/near.txt", *(f"far/away/{index}" for index in range(10)), "z/z/z/terragrunt.hcl"]
    write_files(top, {name: name for name in names})
    copy = copy_of(top, "envs/app", for_terragrunt=True)
    assert [Path(copy.path(str(top / name))).read_text() for name in names] == names
    assert [name for name in names if is_copied(copy, top / name)] == [*names[:2], names[-1]]
    assert not copy.layout.is_whole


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
def test_git_takes_the_copy_for_the_checkout_and_leaves_the_real_index_alone(top, kind):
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
    assert snapshot(top.parent) == before
