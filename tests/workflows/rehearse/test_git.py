"""Real repositories, in the forms in which CI checks them out."""

import os
import re
import shlex

import pytest

from tests.support.files import world_in, write_files
from tests.support.registries import Repository
from tests.support.upgrading import snapshot
from tfwrap.base.errors import TfwrapError, UsageError
from tfwrap.workflows.rehearse.git import read_revision

LOCAL_CLONES = "-c", "protocol.file.allow=always"


@pytest.fixture
def origin(tmp_path):
    """A branch `bot` that moves a pin, and a `main` that has gone on since."""
    repository = Repository(tmp_path.resolve() / "origin")
    repository.commit({"pin": "1", "other": "a", ".gitignore": "ignored\n"})
    repository.git("switch", "-qc", "bot")
    repository.commit({"pin": "2"})
    repository.git("switch", "-q", "main")
    repository.commit({"other": "b"})
    return repository


def clone(origin, *flags):
    path = origin.path.with_name("clone")
    origin.git("clone", "-q", *flags, f"file://{origin.path}", str(path))
    return Repository(path)


def revision(folder, base="HEAD", **environ):
    return read_revision(world_in(folder, {"PATH": os.defpath} | environ), [str(folder)], base)


def changed(folder, base="HEAD", **environ):
    return {os.path.relpath(path, folder): old for path, old in revision(folder, base, **environ).files.items()}


def follow_advice(repository, base):
    with pytest.raises(TfwrapError) as caught:
        changed(repository.path, base)
    repository.git(*LOCAL_CLONES, *shlex.split(re.search("`git (.*)`", str(caught.value))[1]))


def test_a_branch_is_compared_with_where_it_left_the_base(origin):
    origin.git("switch", "-q", "bot")
    assert changed(origin.path, "main") == {"pin": b"1"}


def test_staged_unstaged_untracked_and_deleted_files_count_but_not_ignored_ones_or_a_state(origin):
    origin.commit({"gone": "x", "terraform.tfstate": "old", "same": "s"})
    write_files(origin.path, {"pin": "staged", "same": "edited"})
    origin.git("add", "-A")
    files = {"other": "c", "same": "s", "a b/né\n": "", "ignored": "", "terraform.tfstate": "new", ".terraform/x": ""}
    write_files(origin.path, files)
    (origin.path / "gone").unlink()
    assert changed(origin.path) == {"pin": b"1", "other": b"b", "gone": b"x", "a b/né\n": None}
    assert revision(origin.path).is_ignored(str(origin.path / "ignored"))


def test_a_link_that_was_retargeted_held_its_old_target(origin):
    (origin.path / "link").symlink_to("pin")
    origin.commit({})
    (origin.path / "link").unlink()
    (origin.path / "link").symlink_to("other")
    write_files(origin.path, {"pin": "3"})
    assert changed(origin.path) == {"link": b"1", "pin": b"1"}


def test_nothing_in_git_is_written_and_no_hook_runs(origin):
    hook = origin.path / ".git/hooks/post-index-change"
    write_files(hook.parent, {hook.name: f"#!/bin/sh\ntouch {origin.path}/ran\n"})
    hook.chmod(0o755)
    origin.git("config", "core.fsmonitor", str(hook))
    write_files(origin.path, {"pin": "3", "other": "b"})  # the same bytes at a later time, which git likes to note
    before = snapshot(origin.path)
    assert changed(origin.path, GIT_INDEX_FILE="elsewhere") == {"pin": b"1"}
    assert snapshot(origin.path) == before


@pytest.fixture
def merged(origin):
    """The commit that GitHub makes for a pull request."""
    origin.git("switch", "-qc", "merged")
    origin.git("merge", "-q", "--no-edit", "bot")
    return origin


def test_a_shallow_merge_commit_is_compared_with_its_first_parent(merged):
    checkout = clone(merged, "--depth=2")
    checkout.git("switch", "-q", "--detach")
    assert changed(checkout.path, "HEAD^1") == {"pin": b"1"}


def test_a_parent_that_was_fetched_by_itself_is_enough(merged):
    checkout = clone(merged, "--depth=1")
    checkout.git("fetch", "-q", "--depth=1", "origin", "main:refs/remotes/origin/main")
    assert changed(checkout.path, "origin/main") == {"pin": b"1"}


@pytest.mark.parametrize("base", ["origin/main", "main", "HEAD~1", "commit", "fetched"])
def test_for_a_missing_base_the_error_gives_the_fetch_that_mends_it(origin, base):
    checkout = clone(origin, "--depth=1", "--branch=bot")
    if base == "fetched":
        checkout.git("fetch", "-q", "--depth=1", "origin", "main:refs/remotes/origin/main")
    base = {"commit": origin.git("rev-parse", "main"), "fetched": "origin/main"}.get(base, base)
    follow_advice(checkout, base)
    assert changed(checkout.path, base) == {"pin": b"1"}


def test_a_worktree_is_its_own_checkout(origin):
    path = origin.path.with_name("worktree")
    origin.git("worktree", "add", "-q", str(path), "bot")
    assert changed(path, "main") == {"pin": b"1"}


@pytest.fixture
def outer(origin):
    """A repository whose last commit moves a submodule."""
    repository = Repository(origin.path.with_name("outer"))
    repository.git(*LOCAL_CLONES, "submodule", "add", "-q", f"file://{origin.path}", "sub")
    repository.commit({})
    repository.git("-C", "sub", "switch", "-q", "bot")
    repository.commit({})
    return repository


def test_a_submodules_files_are_compared_with_the_commit_that_the_base_names(outer):
    assert changed(outer.path, "HEAD^") == {"sub/pin": b"1", "sub/other": b"b"}
    assert [each.lacking for each in revision(outer.path, "HEAD^").submodules] == [""]
    write_files(outer.path, {"sub/pin": "3"})
    assert changed(outer.path) == {"sub/pin": b"2"}
    assert revision(outer.path).submodules == ()


def test_a_submodule_that_is_absent_or_shallow_says_what_to_run(origin, outer):
    def advice():
        (lacking,) = [each.lacking for each in revision(checkout.path, "HEAD^").submodules]
        return shlex.split(re.search("`git (.*)`", lacking)[1])

    checkout = clone(outer)
    assert advice() == ["submodule", "update", "--init", "sub"]
    checkout.git("clone", "-q", "--depth=1", "--branch=bot", f"file://{origin.path}", "sub")
    checkout.git(*advice())
    assert changed(checkout.path, "HEAD^") == {"sub/pin": b"1", "sub/other": b"b"}


def test_what_is_no_base_is_refused_in_plain_words(origin, tmp_path):
    with pytest.raises(UsageError, match="needs a branch"):
        changed(origin.path, "--output=x")
    with pytest.raises(TfwrapError, match="no such ancestor"):
        changed(origin.path, "HEAD~9")
    with pytest.raises(UsageError, match="not in a git repository"):
        changed(tmp_path)
    with pytest.raises(TfwrapError, match="no commit yet"):
        changed(Repository(tmp_path / "empty").path)
    with pytest.raises(TfwrapError, match="needs git"):
        changed(origin.path, PATH=str(tmp_path))
