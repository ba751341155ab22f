"""The versions that Terragrunt's files hold: a unit's `source`, a stack's, and those in what a unit generates."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from tfwrap.base.files import is_under
from tfwrap.base.tools import STACK_FILE, Tool
from tfwrap.base.world import World
from tfwrap.facts.terragrunt_file import generated_file
from tfwrap.facts.terragrunt_unit import Unit, find_unit
from tfwrap.facts.version_places import Form, traced_place
from tfwrap.language.edits import Edit
from tfwrap.language.folder import Folder
from tfwrap.language.values import UNKNOWN
from tfwrap.objects.providers import required_providers, source_of
from tfwrap.workflows.dependencies.uses import UNIT_SOURCE
from tfwrap.workflows.rehearse.git import Revision
from tfwrap.workflows.revision.moves import ANY_VERSION, Kind, Move, Side, Undo
from tfwrap.workflows.revision.sources import VERSION_TEXT, is_another_version, revision_in

_VERSION = re.compile(rf"(?:(?<=[?&]ref=)|(?<=[?&]version=))[^\s\"&$]+|{VERSION_TEXT}".encode())
_ASSIGNMENT = re.compile(rb'^[ \t-]*"?([\w-]+)"?[ \t]*[=:](.*)', re.M)
_WORD = re.compile(rb"[\w-]+")
_COMPUTED_VERSION = re.compile(rb'\b(?:version|source)\s*=\s*"([^\n]*\$\{[^\n]*)')
_INTERPOLATION = re.compile(rb"\$\{[^\n]*")
_NAMES_IN_A_STACK = (b"source", b"version", b"ref")  # what a template that is not on disk is likely to be given


class _ChangedVersion(NamedTuple):
    """A line that differs from the base's in nothing but a version."""

    name: bytes
    old: str
    new: str
    line: int
    edit: Edit  # that gives the base's line


def unit_moves(base: Side, today: Side, revision: Revision) -> Iterator[Move]:
    old, new = base.session.unit(base.root), today.session.unit(today.root)
    if old is None or new is None:
        return
    is_known = UNKNOWN not in (old.source, new.source)
    if is_known and _is_remote(old) and _is_remote(new) and is_another_version(old.source, new.source):
        yield _source_move(old.source, new, today)
    for provider, expressions in _computed_versions(new, today.root.tool, with_source=not is_known).items():
        for move in _moves_in_text(base, today, revision, new.files.paths, expressions):
            yield move._replace(kind=Kind.PROVIDER, name=provider) if provider else move


def _computed_versions(unit: Unit, tool: Tool, *, with_source: bool) -> dict[str, list[bytes]]:
    """Return the expressions that give a version, by the provider that each is for, or "" for a module."""
    found: dict[str, list[bytes]] = {}
    if with_source and unit.source_argument:
        found[""] = [b"source", unit.source_argument.text]
    for block in unit.generate_blocks:
        text = block.text_of("contents") or b""
        generated = generated_file(block) if b"${" in text else None
        folder = Folder(unit.directory, tool, [generated[0]] if generated else [], [])
        for name, entry in required_providers(folder).items():
            if b"${" in entry.text:
                found.setdefault(str(source_of(folder, name).short), []).extend(_INTERPOLATION.findall(entry.text))
                text = text.replace(entry.text, b"")
        for expression in _COMPUTED_VERSION.findall(text):
            found.setdefault("", []).append(expression)
    return found


def stack_moves(base: Side, today: Side, revision: Revision, templates: Iterable[Side]) -> Iterator[Move]:
    """A template's `source` may take its version from the stack's `values`."""
    paths = [os.path.join(today.root.directory, STACK_FILE)]
    expressions = list(_NAMES_IN_A_STACK)
    for template in templates:
        paths.append(os.path.join(template.root.directory, STACK_FILE))
        if unit := template.session.unit(template.root):
            expressions.append(unit.source_argument.text if unit.source_argument else b"")
    return _moves_in_text(base, today, revision, paths, expressions)


def _is_remote(unit: Unit) -> bool:
    return isinstance(unit.source, str) and not unit.source.startswith((".", os.sep))


def _source_move(old: str, unit: Unit, today: Side) -> Move:
    """Units may share the file that holds `source`, so only the version is taken back where that can be done."""
    before, after = revision_in(old), revision_in(unit.source)
    argument = unit.source_argument
    assert argument is not None
    path, line = os.path.realpath(argument.block.file.path), argument.place.line
    edit = Edit(argument.value_start, argument.end, json.dumps(old).encode())

    def revision_in_world(world: World) -> str | None:
        edited = find_unit(world, unit.directory)
        return revision_in(edited.source) if edited and isinstance(edited.source, str) else None

    is_traceable = re.search(r"\d", after) and unit.source.replace(after, before) == old
    if is_traceable and (place := traced_place(today.world, unit.files.paths, after, Form.TAG, revision_in_world)):
        path, line, edit = place.path, place.line, Edit(place.start, place.end, before.encode())
    undo = Undo([(path, edit)])
    return Move(Kind.MODULE, UNIT_SOURCE, before or ANY_VERSION, after or ANY_VERSION, path, line, undo, UNIT_SOURCE)


def _moves_in_text(
    base: Side, today: Side, revision: Revision, paths: Sequence[str], expressions: Sequence[bytes]
) -> Iterator[Move]:
    """Where a value cannot be worked out, take each changed version that it may be made from, going by names."""
    texts = {path: today.world.read_if_possible(path) or b"" for path in paths}
    own_text = b"\n".join(texts.values())
    for path in revision.files:  # such as a versions.yaml that a local decodes
        is_another_units = path.endswith(".hcl") and not is_under(today.root.directory, os.path.dirname(path))
        if os.fsencode(os.path.basename(path)) in own_text and not is_another_units:
            texts.setdefault(path, today.world.read_if_possible(path) or b"")
    names = _names_behind(expressions, texts.values())
    for path, text in texts.items():
        at_base = path.replace(today.root.directory, base.root.directory, 1)
        for each in _changed_versions(base.world.read_if_possible(at_base) or b"", text):
            if each.name in names:
                undo = Undo([(os.path.realpath(path), each.edit)])
                yield Move(Kind.MODULE, each.name.decode(), each.old, each.new, path, each.line, undo, is_computed=True)


def _names_behind(expressions: Iterable[bytes], texts: Iterable[bytes]) -> set[bytes]:
    """Return the words in these expressions, and in turn those in whatever is assigned to such a word."""
    values: dict[bytes, list[bytes]] = {}
    for text in texts:
        for name, value in _ASSIGNMENT.findall(text):
            values.setdefault(name, []).append(value)
    names: set[bytes] = set()
    waiting = list(expressions)
    while waiting:
        for word in set(_WORD.findall(re.sub(rb"(?:ref|version)=", b"", waiting.pop()))) - names:
            names.add(word)
            waiting += values.get(word, ())
    return names


def _changed_versions(old: bytes, new: bytes) -> Iterator[_ChangedVersion]:
    if old == new:
        return
    old_lines, new_lines = old.splitlines(keepends=True), new.splitlines(keepends=True)
    starts = [0, *accumulate(map(len, new_lines))]
    matcher = SequenceMatcher(None, list(map(_shape, old_lines)), list(map(_shape, new_lines)))
    for old_start, new_start, length in matcher.get_matching_blocks():
        for offset in range(length):
            index = new_start + offset
            before, after = old_lines[old_start + offset], new_lines[index]
            assigned = _ASSIGNMENT.match(after)
            pairs = zip(_VERSION.findall(before), _VERSION.findall(after), strict=True)
            changed = [(was.decode(errors="replace"), now.decode(errors="replace")) for was, now in pairs if was != now]
            if assigned and changed:
                edit = Edit(starts[index], starts[index] + len(after.rstrip()), before.rstrip())
                yield _ChangedVersion(assigned.group(1), *changed[-1], index + 1, edit)


def _shape(line: bytes) -> bytes:
    return b"".join(_VERSION.sub(b"\0", line).split())
