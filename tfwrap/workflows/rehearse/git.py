"""What the working tree held at a base commit. git is only asked: no index is written, and no hook runs."""

import io
import os
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tfwrap.base.edited_world import EditedWorld
from tfwrap.base.errors import TfwrapError, UsageError
from tfwrap.base.files import is_under
from tfwrap.base.world import MAX_FILE_BYTES, World, repository_top, upwards
from tfwrap.facts.lock import LOCK_FILE
from tfwrap.objects.provider_lock import PROVIDER_LOCK
from tfwrap.project.git import CONFIGURATION, Git

_LINK = b"120000"
_SUBMODULE = b"160000"
_MOST_LINKS = 40
_CODE_AND_LOCKS = (*CONFIGURATION, PROVIDER_LOCK, LOCK_FILE)
_DOCUMENTATION = re.compile(
    r"\.(?:md|markdown|rst|adoc|png|jpe?g|gif|svg|drawio)$|/(?:LICENSE|NOTICE|CODEOWNERS)$", re.I
)
# Both sides use today's state and what the tools have installed, even where git tracks them.
_NOT_OF_A_REVISION = re.compile(
    r"(?:^|/)(?:\.terraform|\.terragrunt-cache|\.terragrunt-stack|terraform\.tfstate\.d)/|\.tfstate(?:\.backup)?$"
)


def is_documentation(path: str) -> bool:
    return _DOCUMENTATION.search(path) is not None


class Submodule(NamedTuple):
    """One whose commit is not the base's, or that is not checked out."""

    path: str
    old: str
    new: str
    lacking: str = ""  # why its files at the base are not known, and what to run

    @property
    def has_moved(self) -> bool:
        return self.old != self.new


class BaseRevision(NamedTuple):
    name: str  # as it was given
    commit: str
    top: str
    files: Mapping[str, bytes | None]  # by real path, each that was different then; None for one that did not exist
    tracked: frozenset[str]  # the real paths of all the files that it had
    submodules: tuple[Submodule, ...] = ()
    folder_links: Mapping[str, str] = {}  # each path that is or was a link to a folder, with where it led then
    not_checked_out: Mapping[str, bytes] = {}  # today's files that a sparse checkout leaves out, bar documentation

    @property
    def is_identical(self) -> bool:
        return not self.files and self.is_only_documentation

    @property
    def is_only_documentation(self) -> bool:
        """True if nothing has changed that could give any root a version."""
        has_moved = self.folder_links or any(each.has_moved for each in self.submodules)
        return not has_moved and all(map(is_documentation, self.files))

    @property
    def new_data_files(self) -> list[str]:
        """The files that the base lacked, and that are neither configuration nor a lock."""
        added = [path for path, content in self.files.items() if content is None]
        return [path for path in added if not path.endswith(_CODE_AND_LOCKS) and not is_documentation(path)]

    @property
    def files_with_new_data(self) -> dict[str, bytes | None]:
        """The base's files, with the new data files left in place. A pipeline may have written one of variables."""
        staying = set(self.new_data_files)
        return {path: content for path, content in self.files.items() if path not in staying}

    def has_deleted(self, folder: str) -> bool:
        return not os.path.lexists(folder) and any(is_under(path, folder) for path in self.files)

    def is_ignored(self, path: str) -> bool:
        """True for an existing file that git ignores, which is therefore the same on both sides."""
        is_known = path in self.files or not self.tracked.isdisjoint(upwards(path))  # a submodule is one entry
        return not is_known


class _Entry(NamedTuple):
    mode: bytes
    object_id: str


class _Git(Git):
    def entries(self, commit: str) -> dict[str, _Entry]:
        found = {}
        for line in self.output("ls-tree", "-r", "-z", commit).split(b"\0")[:-1]:
            facts, _, name = line.partition(b"\t")
            mode, _, object_id = facts.split()
            found[os.fsdecode(name)] = _Entry(mode, object_id.decode())
        return found

    def changed_names(self, commit: str) -> set[str]:
        """Return what may differ from a commit. Unlike `git diff`, `git status` can be told to leave the index."""
        flags = "-z", "--no-renames", "--ignore-submodules=none"
        committed = self.output("diff-tree", "-r", "--name-only", *flags, commit, "HEAD").split(b"\0")
        status = self.output("status", "--porcelain", "--untracked-files=all", *flags).split(b"\0")
        names = {os.fsdecode(name) for name in (*committed, *(line[3:] for line in status)) if name}
        return {name for name in names if not _NOT_OF_A_REVISION.search(name)}

    def not_checked_out(self) -> dict[str, bytes]:
        """Return HEAD's files that a sparse checkout has left out, bar documentation."""
        if self.answer("config", "--type=bool", "core.sparseCheckout") != "true":
            return {}
        entries = self.entries("HEAD")
        absent = {
            name: entry.object_id
            for name, entry in entries.items()
            if entry.mode not in (_SUBMODULE, _LINK)
            and not is_documentation(name)
            and not os.path.lexists(os.path.join(self.top, name))
        }
        listed = self.output("ls-files", "-t", "-z").split(b"\0")
        skipped = {os.fsdecode(line[2:]) for line in listed if line.startswith(b"S ")} & absent.keys()
        contents = self.contents([absent[name] for name in skipped])
        return {name: contents[absent[name]] for name in skipped if absent[name] in contents}

    def contents(self, object_ids: Sequence[str]) -> dict[str, bytes]:
        """Return these files' bytes, bar those that are too large for tfwrap to read."""
        if not object_ids:
            return {}
        wanted = []
        for line in self.output("cat-file", "--batch-check", given="\n".join(object_ids).encode()).splitlines():
            object_id, kind, *size = line.split()
            if kind == b"missing":
                raise TfwrapError("this clone lacks some of the base's files; run `git fetch --refetch --no-filter`")
            if int(size[0]) <= MAX_FILE_BYTES:
                wanted.append(object_id + b"\n")
        stream = io.BytesIO(self.output("cat-file", "--batch", given=b"".join(wanted)))
        found = {}
        while header := stream.readline().split():
            found[header[0].decode()] = stream.read(int(header[2]))
            stream.readline()
        return found


def read_revision(world: World, folders: Sequence[str], name: str) -> BaseRevision:
    """Compare the working tree that holds these folders with the merge base of HEAD and `name`."""
    git = _Git(world, _top_of(world, folders))
    return _compared(git, name, _merge_base(git, name))


def _top_of(world: World, folders: Sequence[str]) -> str:
    """Prefer the working directory's repository, so that its base also serves a folder in a submodule."""
    for start in (world.cwd, *folders):
        top = repository_top(start)
        if top and all(is_under(folder, top) for folder in folders):
            return top
    if all(map(repository_top, folders)):
        raise UsageError("these directories are in different git repositories; rehearse each by itself")
    outside = next(folder for folder in folders if not repository_top(folder))
    raise UsageError(f"{world.shown(outside)} is not in a git repository, so there is no base to compare it with")


def _merge_base(git: _Git, name: str) -> str:
    if not name.strip() or name.startswith("-"):
        raise UsageError("--base needs a branch, a tag or a commit")
    is_shallow = git.output("rev-parse", "--is-shallow-repository").strip() == b"true"
    head = git.commit("HEAD")
    if not head:
        raise TfwrapError("this repository has no commit yet, so there is no base to compare it with")
    named = git.commit(name)
    if not named:
        raise TfwrapError(f"this clone does not have the base {name}; {_how_to_get(git, name, is_shallow)}")
    # A shallow clone hides a commit's parents from `merge-base`, even one that has since been fetched.
    header, _, _ = git.answer("cat-file", "commit", head).partition("\n\n")
    if f"parent {named}" in header.split("\n"):
        return named
    base = git.answer("merge-base", named, head)
    if not base:
        advice = f"this clone is shallow, so run `{_fetch(git, name, '--unshallow')}`" if is_shallow else "name another"
        raise TfwrapError(f"the base {name} and HEAD have no commit in common; {advice}")
    return base


def _how_to_get(git: _Git, name: str, is_shallow: bool) -> str:
    start, *steps = re.split(r"[~^]", name)
    if steps and git.commit(start):
        return f"run `{_fetch(git, start, '--unshallow')}`" if is_shallow else f"{start} has no such ancestor"
    return f"run `{_fetch(git, start, *['--unshallow'] * is_shallow)}`"


def _fetch(git: _Git, name: str, *flags: str) -> str:
    """Return the command that brings a name, and with --unshallow the history of HEAD, into this clone."""
    remotes = git.answer("remote").split()
    remote, _, branch = name.removeprefix("refs/remotes/").partition("/")
    if remote in remotes and branch:
        return shlex.join(["git", "fetch", *flags, remote, f"+{branch}:refs/remotes/{remote}/{branch}"])
    remote = remotes[0] if remotes and "origin" not in remotes else "origin"
    if commit := git.commit(name):
        return shlex.join(["git", "fetch", *flags, remote, commit])
    is_commit = re.fullmatch(r"[0-9a-f]{7,64}", name)
    return shlex.join(["git", "fetch", *flags, remote, name if is_commit else f"{name}:{name}"])


def _compared(git: _Git, name: str, commit: str) -> BaseRevision:
    def real(inner: str) -> str:
        return os.path.normpath(os.path.join(git.top, inner))

    names = git.changed_names(commit)
    entries = git.entries(commit) if names else {}
    changed = {real(each): entries.get(each) for each in sorted(names)}
    contents = git.contents([entry.object_id for entry in changed.values() if entry and entry.mode != _SUBMODULE])
    files: dict[str, bytes | None] = {}
    links = {}
    tracked = set(map(real, entries))
    submodules: list[Submodule] = []
    for path, entry in changed.items():
        if entry is None:
            files[path] = None
        elif entry.mode == _SUBMODULE:
            inner = _submodule(git, path, entry.object_id)
            files |= inner.files
            tracked |= inner.tracked
            submodules += inner.submodules
        elif entry.mode == _LINK:
            links[path] = os.path.join(os.path.dirname(path), os.fsdecode(contents[entry.object_id]))
        elif entry.object_id in contents:
            files[path] = contents[entry.object_id]
    for listed, entry in entries.items():  # a root that needs one of these cannot be rehearsed
        if entry.mode == _SUBMODULE and real(listed) not in changed and _is_empty_folder(real(listed)):
            submodules += _submodule(git, real(listed), entry.object_id).submodules
    absent = {real(inner): content for inner, content in git.not_checked_out().items()} if names else {}
    world = EditedWorld(git.world, absent)
    files |= {path: _behind_link(world, path, links, files) for path in links}
    different = {path: content for path, content in files.items() if _differs(world, path, content)}
    now_links = [path for path in changed if os.path.islink(path)]
    targets = {path: _old_target(path, links) for path in (*links, *now_links) if not os.path.isfile(path)}
    folder_links = {path: target for path, target in targets.items() if target != os.path.realpath(path)}
    return BaseRevision(name, commit, git.top, different, frozenset(tracked), tuple(submodules), folder_links, absent)


def _is_empty_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.listdir(path)


def _differs(world: World, path: str, content: bytes | None) -> bool:
    if content is None:
        return world.is_file(path)
    return content != world.read_if_possible(path)


def _old_target(path: str, links: Mapping[str, str]) -> str:
    """Return where a link led at the base. `links` are those that have changed since."""
    for _ in range(_MOST_LINKS):
        if path in links:
            folder, name = os.path.split(os.path.normpath(links[path]))
            path = os.path.join(os.path.realpath(folder), name)
    return path


def _behind_link(world: World, path: str, links: Mapping[str, str], files: Mapping[str, bytes | None]) -> bytes | None:
    """Return the file that a link led to at the base."""
    path = _old_target(path, links)
    path = path if path in files else os.path.realpath(path)
    return files[path] if path in files else world.read_if_possible(path)


def _submodule(outer: _Git, path: str, commit: str) -> BaseRevision:
    shown = shlex.quote(outer.world.shown(path))
    revision = BaseRevision(commit, commit, path, {}, frozenset())
    if not os.path.lexists(os.path.join(path, ".git")):
        recorded = outer.answer("rev-parse", "--verify", "--quiet", f":{os.path.relpath(path, outer.top)}")
        lacking = f"the submodule {shown} is not checked out; run `git submodule update --init {shown}`"
        return revision._replace(submodules=(Submodule(path, commit, recorded, lacking),) * bool(recorded))
    git = _Git(outer.world, path)
    moved = Submodule(path, commit, git.commit("HEAD"))
    if not git.commit(commit):
        lacking = f"the submodule {shown} lacks the base's commit; run `git -C {shown} fetch origin {commit}`"
        return revision._replace(submodules=(moved._replace(lacking=lacking),))
    revision = _compared(git, commit, commit)
    return revision if moved.new == commit else revision._replace(submodules=(moved, *revision.submodules))
