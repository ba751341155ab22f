"""Which of a root's modules differ from the base's: in a call's `source` or `version`, or in the module lock."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from tfwrap.facts.invocation import Invocation
from tfwrap.facts.lock import LOCK_FILE, LockedModule, locked_modules
from tfwrap.facts.module_calls import public_source
from tfwrap.facts.pin_formats import line_of
from tfwrap.language.blocks import Argument, Block
from tfwrap.language.edits import Edit
from tfwrap.language.folder import Folder
from tfwrap.language.module_source import SourceKind
from tfwrap.language.tree import local_source, manifest_key
from tfwrap.project.ownership import own_module
from tfwrap.versions.modules import read_modules
from tfwrap.versions.rewrites import NO_CONSTRAINT, FileEdit, Rewrite
from tfwrap.versions.subjects import SHORT_COMMIT, UNIT_SOURCE, ModuleSubject, WrittenMove, shown
from tfwrap.workflows.rehearse.sides import ANY_VERSION, Side

_Lock = Mapping[str, LockedModule]
_ASKED_FOR = r"[?&](?:ref|rev|version|tag|digest|checksum)=([^&]+?)(?=&|//|$)"


def module_moves(base: Side, today: Side, plan: Invocation) -> Iterator[WrittenMove]:
    """A call that only one side has is an edit to the code. `plan` may give the variables that a source uses."""
    old_lock, new_lock = (locked_modules(side.world, side.root.directory) for side in (base, today))
    before, after = ({each.key: each for each in read_modules(*side, plan)} for side in (base, today))
    settled = {UNIT_SOURCE}
    for old_key, old_block, new_key, new_block in _paired_calls(base, today, before, after):
        old = before.get(old_key) or ModuleSubject(root=base.root, current=None, key=old_key, source=None)
        new = after.get(new_key) or ModuleSubject(root=today.root, current=None, key=new_key, source=None)
        settled.add(new_key)
        edits = list(_call_undone(old, old_block, new, new_block))
        if edits or _content(old.locked) != _content(new.locked):
            entries = _entries_undone(old_lock, old_key, new_lock, new_key)
            settled |= entries.keys()
            place = _place_of_call(today, new, edits) if edits else _place_in_lock(today, new_key)
            undo = Rewrite(edits, folder=today.root.directory, modules=entries)
            yield WrittenMove(new, *_labels(old, old_block, new, new_block), *place, undo)
    for key in sorted(old_lock.keys() & new_lock.keys() & after.keys()):  # the calls within remote modules
        if key not in settled and _content(old_lock[key]) != _content(new_lock[key]):
            entries = _entries_undone(old_lock, key, new_lock, key)
            settled |= entries.keys()
            undo = Rewrite(folder=today.root.directory, modules=entries)
            yield WrittenMove(
                after[key], *_lock_labels(old_lock[key], new_lock[key]), *_place_in_lock(today, key), undo
            )


def _paired_calls(
    base: Side, today: Side, before: Mapping[str, ModuleSubject], after: Mapping[str, ModuleSubject]
) -> Iterator[tuple[str, Block, str, Block]]:
    """Yield each call with itself at the base, and their keys.

    One that moved elsewhere is known by a `moved` block, or by its package.
    """
    old_keys, new_keys = set(), set()
    waiting = [("", own_module(*base), "", own_module(*today))]
    entered = set()
    for old_prefix, old_folder, new_prefix, new_folder in waiting:
        for block in new_folder.of("module"):
            old_block = old_folder.named("module", block.name) or _renamed_from(old_folder, new_folder, block)
            if old_block is None or "source" not in block.arguments or "source" not in old_block.arguments:
                continue
            old_key, new_key = manifest_key(old_prefix, old_block), manifest_key(new_prefix, block)
            old_keys.add(old_key)
            new_keys.add(new_key)
            old_inner, new_inner = _local_module(base, old_folder, old_block), _local_module(today, new_folder, block)
            if not (old_inner and new_inner and _is_same_folder(base, today, old_inner, new_inner)):
                yield old_key, old_block, new_key, block
            elif new_inner.path not in entered or any(key.startswith(f"{new_key}.") for key in after):
                entered.add(new_inner.path)  # a second call of it is entered only for the remote calls in it
                waiting.append((old_key, old_inner, new_key, new_inner))
    gone = [each for key, each in before.items() if key not in old_keys]
    for new in (each for key, each in after.items() if key not in new_keys):
        origins = [old for old in gone if _is_moved_to(own_module(*today), old.key, new.key)]
        namesakes = origins or [old for old in gone if old.call and old.package == new.package]
        old = min(namesakes, key=lambda old: _asked(old) != _asked(new), default=None)
        if old and old.call and new.call:
            yield old.key, old.call.block, new.key, new.call.block


def _is_moved_to(root: Folder, old_key: str, new_key: str) -> bool:
    """True if a `moved` block takes a call, or an object in it, from one key to the other."""
    for moved in root.of("moved"):
        origin, target = (_key_of(moved.names(name)) for name in ("from", "to"))
        if origin and f"{old_key}.".startswith(f"{origin}.") and target + old_key.removeprefix(origin) == new_key:
            return True
    return False


def _key_of(names: Sequence[str]) -> str:
    """Return the manifest's key of the module that an address names, or lies in."""
    steps = takewhile(lambda step: step[0] == "module", zip(names[::2], names[1::2], strict=False))
    return ".".join(name for _, name in steps)


def _renamed_from(old_folder: Folder, new_folder: Folder, call: Block) -> Block | None:
    """Return the base's call that a `moved` block gives this one's name."""
    for moved in new_folder.of("moved"):
        if moved.names("to") == ("module", call.name) and len(origin := moved.names("from")) == 2:
            return old_folder.named(*origin)
    return None


def _local_module(side: Side, caller: Folder, call: Block) -> Folder | None:
    source = local_source(call)
    path = source and side.world.real_folder(os.path.normpath(os.path.join(caller.path, source)))
    return side.session.loader.folder(side.root.tool, path) if path else None


def _is_same_folder(base: Side, today: Side, old: Folder, new: Folder) -> bool:
    """A module that lies in a renamed root has moved with it."""
    return old.path == new.path or os.path.relpath(old.path, base.root.directory) == os.path.relpath(
        new.path, today.root.directory
    )


def _text(module: ModuleSubject, block: Block, name: str) -> bytes | None:
    """Return an argument's value, worked out if that can be done."""
    value = module.call and (module.call.written if name == "source" else module.call.constraint)
    return json.dumps(value).encode() if value else block.text_of(name)


def _content(locked: LockedModule | None) -> tuple[str, str] | None:
    return (locked.version, locked.sha256) if locked else None


def _asked(module: ModuleSubject) -> str:
    """Return the version that a call gets or asks for. Empty if it names none."""
    if module.locked and (module.locked.version or module.locked.commit):
        return module.locked.revision
    return (module.call and module.call.constraint) or revision_in(str(module.source or ""))


def revision_in(source: str) -> str:
    """Return the `ref`, or the like, that an address asks for."""
    asked = re.search(_ASKED_FOR, source)
    return shown(asked.group(1)) if asked else ""


def _labels(old: ModuleSubject, old_block: Block, new: ModuleSubject, new_block: Block) -> tuple[str, str]:
    """Name what changed: the version, the constraint or the lock's entry, or else the whole source."""
    if old.package == new.package and old.source and new.source:
        constraints = [(each.call and each.call.constraint) or "" for each in (old, new)]
        for was, now in ((_asked(old), _asked(new)), constraints):
            if was != now:
                return was or ANY_VERSION, now or ANY_VERSION
        if old.locked and new.locked and _content(old.locked) != _content(new.locked):
            return _lock_labels(old.locked, new.locked)
        if bool(old.locked) != bool(new.locked):
            return ("unlocked", "locked") if new.locked else ("locked", "unlocked")
    return _whole_source(old, old_block), _whole_source(new, new_block)


def _whole_source(module: ModuleSubject, block: Block) -> str:
    """Return a source with no credentials. One that is not known is given as it is written."""
    if module.source:
        constraint = module.call and module.call.constraint
        return " ".join(filter(None, [public_source(str(module.source), module.root.tool), constraint]))
    return re.sub(r"://[^/]*@", "://", (block.text_of("source") or b"").decode(errors="replace").strip('"'))


def _lock_labels(old: LockedModule, new: LockedModule) -> tuple[str, str]:
    """A tag that was moved, or an archive that was replaced, keeps its name."""
    if old.revision != new.revision:
        return old.revision, new.revision
    return f"{old.revision} ({old.sha256[:SHORT_COMMIT]})", f"{new.revision} ({new.sha256[:SHORT_COMMIT]})"


def _entries_undone(old_lock: _Lock, old_key: str, new_lock: _Lock, new_key: str) -> dict[str, LockedModule | None]:
    """Return the base's entries for a call and for the calls beneath it, in place of today's."""

    def beneath(lock: _Lock, key: str) -> Iterator[tuple[str, LockedModule]]:
        return ((each.removeprefix(key), module) for each, module in lock.items() if f"{each}.".startswith(f"{key}."))

    entries: dict[str, LockedModule | None] = {new_key + rest: None for rest, _ in beneath(new_lock, new_key)}
    return entries | {new_key + rest: module for rest, module in beneath(old_lock, old_key)}


def _call_undone(old: ModuleSubject, old_block: Block, new: ModuleSubject, new_block: Block) -> Iterator[FileEdit]:
    source, version = new_block.arguments["source"], new_block.arguments.get("version")
    text, old_version = _text(old, old_block, "source") or b"", _text(old, old_block, "version")
    if version is None and old_version:
        text += (b', "version": ' if source.block.file.is_json else b"\nversion = ") + old_version
    if text != _text(new, new_block, "source"):
        yield replacing_value(source, text)
    if version and old_version != _text(new, new_block, "version"):
        is_in_registry = old.source is not None and old.source.kind is SourceKind.REGISTRY
        yield replacing_value(
            version, old_version or (json.dumps(NO_CONSTRAINT).encode() if is_in_registry else b"null")
        )


def replacing_value(argument: Argument, text: bytes) -> FileEdit:
    return os.path.realpath(argument.block.file.path), Edit(argument.value_start, argument.end, text)


def _place_of_call(today: Side, new: ModuleSubject, edits: list[FileEdit]) -> tuple[str, int]:
    """A version that a variable or a local gives is followed to where it is written."""
    path, edit = edits[-1]
    content = today.world.read(path) or b""
    if new.places and not re.fullmatch(rb'"[^$]*"', content[edit.start : edit.end]):
        return new.places[0].path, new.places[0].line
    return path, content.count(b"\n", 0, edit.start) + 1


def _place_in_lock(today: Side, key: str) -> tuple[str, int]:
    locked = locked_modules(today.world, today.root.directory).get(key)
    if locked is None:
        return "", 0
    path = os.path.join(today.root.directory, LOCK_FILE)
    return path, line_of(today.world.text(path) or "", key, locked.version or locked.commit or locked.sha256)
