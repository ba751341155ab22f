"""Which of a root's remote modules differ from the base's: by a call, by the module lock, or as a git submodule."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import is_under
from tfwrap.base.versions import Term, parse_constraint
from tfwrap.facts.invocation import Invocation
from tfwrap.facts.lock import LOCK_FILE, LockedModule, locked_modules
from tfwrap.facts.module_calls import CallReader, RemoteCall, public_source
from tfwrap.facts.pin_files import line_of
from tfwrap.language.blocks import Argument
from tfwrap.language.edits import Edit
from tfwrap.language.module_source import SourceKind
from tfwrap.language.tree import local_source
from tfwrap.workflows.dependencies.uses import own_folders, own_module, uses_of
from tfwrap.workflows.rehearse.git import Revision
from tfwrap.workflows.revision.moves import ANY_VERSION, NO_CONSTRAINT, Kind, Move, Side, Undo
from tfwrap.workflows.revision.ranges import take_the_same
from tfwrap.workflows.revision.sources import SHORT_COMMIT, is_another_version, package_of, revision_in

Lock = Mapping[str, LockedModule]


class _Held(NamedTuple):
    """What holds one call's version on one side."""

    call: RemoteCall
    locked: LockedModule | None

    def __str__(self) -> str:
        if self.locked and (self.locked.version or self.locked.commit):
            return self.locked.revision
        return self.call.constraint or revision_in(self.source) or self._as_written("version") or ANY_VERSION

    @property
    def source(self) -> str:
        """With no credentials. One that is not known is given as it is written."""
        written = self.call.written
        return public_source(written, self.call.tool) if written else self._as_written("source")

    @property
    def is_in_registry(self) -> bool:
        return self.call.source is not None and self.call.source.kind is SourceKind.REGISTRY

    @property
    def terms(self) -> tuple[Term, ...]:
        constraint = parse_constraint((self.locked and self.locked.version) or self.call.constraint or "")
        return constraint.terms if constraint else ()

    def _as_written(self, name: str) -> str:
        return re.sub(r"://[^/]*@", "://", (self.call.block.text_of(name) or b"").decode(errors="replace").strip('"'))

    def text_of(self, name: str) -> bytes:
        """Return an argument's value, worked out if that can be done."""
        value = self.call.written if name == "source" else self.call.constraint
        return json.dumps(value).encode() if value else self.call.block.text_of(name) or NO_CONSTRAINT


def module_moves(base: Side, today: Side, plan: Invocation) -> Iterator[Move]:
    """A call that only one side has is an edit to the code. `plan` may give the variables that a source uses."""
    old_lock, new_lock = (locked_modules(side.world, side.root.directory) for side in (base, today))
    before, after = _held(base, old_lock, plan), _held(today, new_lock, plan)
    settled = set(after)
    for old, new in _pairs(before, after):
        entries = _entries_undone(old_lock, old.call.key, new_lock, new.call.key)
        if _has_moved(old, new):
            settled |= entries.keys()
            edits = list(_call_undone(old, new))
            undo = Undo(edits, folder=today.root.directory, modules=entries)
            place = _place_of_call(today, new, edits) if edits else _place_in_lock(today, new.call.key)
            yield Move(Kind.MODULE, new.call.address, *_labels(old, new), *place, undo, new.call.key)
    for key in sorted(old_lock.keys() & new_lock.keys()):  # a module's own calls, or those of a unit's remote source
        if key not in settled and _content(old_lock[key]) != _content(new_lock[key]):
            entries = _entries_undone(old_lock, key, new_lock, key)
            settled |= entries.keys()
            address = ".".join(f"module.{name}" for name in key.split("."))
            undo = Undo(folder=today.root.directory, modules=entries)
            labels = _lock_labels(old_lock[key], new_lock[key])
            yield Move(Kind.MODULE, address, *labels, *_place_in_lock(today, key), undo, key)


def _held(side: Side, lock: Lock, plan: Invocation) -> dict[str, _Held]:
    held = {}
    for call in CallReader(side.session.loader, own_module(*side), plan).of_root():
        locked = lock.get(call.key)
        held[call.key] = _Held(call, locked if locked and call.accepts(locked) else None)
    return held


def _pairs(before: dict[str, _Held], after: dict[str, _Held]) -> Iterator[tuple[_Held, _Held]]:
    """Yield each call with itself at the base. One that was renamed is known by its package."""
    gone = [held for key, held in before.items() if key not in after]
    for key, new in after.items():
        namesakes = (old for old in gone if package_of(old.source) == package_of(new.source))
        if old := before.get(key) or min(namesakes, key=lambda old: _has_moved(old, new), default=None):
            yield old, new


def _has_moved(old: _Held, new: _Held) -> bool:
    if old.source != new.source and not (old.is_in_registry and new.is_in_registry):
        is_from_registry = old.is_in_registry or new.is_in_registry
        same_number = str(old).lstrip("v") == str(new).lstrip("v")
        return not same_number if is_from_registry else is_another_version(old.source, new.source)
    if old.locked and new.locked:
        return _content(old.locked) != _content(new.locked)
    if old.terms or new.terms:
        return not take_the_same(old.terms, new.terms)
    return str(old) != str(new)


def _content(locked: LockedModule) -> tuple[str, str]:
    return locked.version, locked.sha256


def _labels(old: _Held, new: _Held) -> tuple[str, str]:
    if old.locked and new.locked and str(old) == str(new):
        return _lock_labels(old.locked, new.locked)
    return str(old), str(new)


def _lock_labels(old: LockedModule, new: LockedModule) -> tuple[str, str]:
    """A tag that was moved, or an archive that was replaced, keeps its name."""
    if old.revision != new.revision:
        return old.revision, new.revision
    return f"{old.revision} ({old.sha256[:SHORT_COMMIT]})", f"{new.revision} ({new.sha256[:SHORT_COMMIT]})"


def _entries_undone(old_lock: Lock, old_key: str, new_lock: Lock, new_key: str) -> dict[str, LockedModule | None]:
    """Return the base's entries for a call and for the calls beneath it, in place of today's."""

    def beneath(lock: Lock, key: str) -> Iterator[tuple[str, LockedModule]]:
        return ((each.removeprefix(key), module) for each, module in lock.items() if f"{each}.".startswith(f"{key}."))

    entries: dict[str, LockedModule | None] = {new_key + rest: None for rest, _ in beneath(new_lock, new_key)}
    return entries | {new_key + rest: module for rest, module in beneath(old_lock, old_key)}


def _call_undone(old: _Held, new: _Held) -> Iterator[tuple[str, Edit]]:
    arguments = new.call.block.arguments
    source, version = arguments["source"], arguments.get("version")
    text = old.text_of("source")
    if version is None and "version" in old.call.block.arguments:
        text += (b', "version": ' if source.block.file.is_json else b"\nversion = ") + old.text_of("version")
    if text != new.text_of("source"):
        yield _replacing(source, text)
    if version and old.text_of("version") != new.text_of("version"):
        yield _replacing(version, old.text_of("version") if old.is_in_registry else b"null")


def _replacing(argument: Argument, text: bytes) -> tuple[str, Edit]:
    return os.path.realpath(argument.block.file.path), Edit(argument.value_start, argument.end, text)


def _place_of_call(today: Side, new: _Held, edits: list[tuple[str, Edit]]) -> tuple[str, int]:
    """A version that a variable or a local gives is followed to where it is written."""
    path, edit = edits[-1]
    content = today.world.read(path) or b""
    if not re.fullmatch(rb'"[^$]*"', content[edit.start : edit.end]):
        for use in uses_of(*today):
            if use.key == new.call.key and use.places:
                return use.places[0].path, use.places[0].line
    return path, content.count(b"\n", 0, edit.start) + 1


def _place_in_lock(today: Side, key: str) -> tuple[str, int]:
    locked = locked_modules(today.world, today.root.directory).get(key)
    if locked is None:
        return "", 0
    path = os.path.join(today.root.directory, LOCK_FILE)
    return path, line_of(today.world.text(path) or "", key, locked.version or locked.commit or locked.sha256)


def submodule_moves(today: Side, revision: Revision) -> Iterator[Move]:
    """Yield the git submodules that hold a module of this root, and whose commit has changed.

    Raises TfwrapError if the root needs a submodule whose files at the base are not known.
    """
    if not revision.submodules:
        return
    folders = own_folders(*today)
    paths = [folder.path for folder in folders]
    for folder in folders:
        sources = filter(None, map(local_source, folder.of("module")))
        paths += [os.path.realpath(os.path.join(folder.path, source)) for source in sources]
    for each in revision.submodules:
        if each.lacking and any(is_under(path, each.path) for path in paths):
            raise LackingSubmodule(each.lacking)
        if not is_under(today.root.directory, each.path) and any(is_under(path, each.path) for path in paths):
            undo = Undo(files={path: content for path, content in revision.files.items() if is_under(path, each.path)})
            name = f"submodule {os.path.relpath(each.path, revision.top)}"
            yield Move(Kind.MODULE, name, each.old[:SHORT_COMMIT], each.new[:SHORT_COMMIT], each.path, 1, undo)


class LackingSubmodule(TfwrapError):
    pass
