"""Giving a module a constraint where it has none."""

import os

from tfwrap.base.edited_world import Files
from tfwrap.base.world import World
from tfwrap.language.blocks import Argument, Block, File
from tfwrap.language.edits import Edit, apply_edits, indentation, line_end, newline_near
from tfwrap.language.folder import Folder
from tfwrap.language.syntax import Object
from tfwrap.objects.providers import required_providers, source_of
from tfwrap.rules.fixes.layout import opening_brace
from tfwrap.rules.fixes.members import setting
from tfwrap.versions.subjects import ProviderSubject, Subject

_USUAL_FILE = "versions.tf"


def with_constraint(world: World, folder: Folder, subject: Subject, value: str) -> Files:
    """Return the file that gets the constraint. It is empty if a person must add that."""
    settings = [block for block in folder.of("terraform") if not block.file.is_json and not block.file.is_override]
    if isinstance(subject, ProviderSubject):
        return _with_provider(world, folder, settings, subject, value)
    line = f'required_version = "{value}"'
    if not settings:
        return _with_new_block(world, folder, [line])
    block, source = settings[0], settings[0].file.source
    if not block.blocks:
        return _with_argument(block, "required_version", f'"{value}"')
    top = line_end(source, opening_brace(block))
    newline = newline_near(source, block.start)
    indent = indentation(source, block.blocks[0].start)
    gap = newline if source[top : line_end(source, top)].strip() else b""
    return _edited(block.file, [Edit(top, top, indent + line.encode() + newline + gap)])


def _with_provider(world: World, folder: Folder, settings: list[Block], provider: ProviderSubject, value: str) -> Files:
    entries = required_providers(folder)
    for name, entry in entries.items():
        if source_of(folder, name) == provider.source:
            return _with_version_in(entry, value)
    name = provider.source.type
    requirement = f'{{ source = "{provider.source.short}", version = "{value}" }}'
    blocks = [inner for block in folder.of("terraform") for inner in block.children("required_providers")]
    if name in entries or any(block.file.is_json for block in blocks):
        return {}
    if blocks:  # a module may have only one
        return _with_argument(blocks[0], name, requirement)
    lines = ["required_providers {", f"  {name} = {requirement}", "}"]
    if settings and (file := settings[0].file).source[: settings[0].end - 1].rstrip(b" \t").endswith(b"\n"):
        newline = newline_near(file.source, settings[0].start)
        closing = settings[0].end - 1
        return _edited(file, [Edit(closing, closing, newline + _indented(lines, newline))])
    return _with_new_block(world, folder, lines)


def _with_version_in(entry: Argument, value: str) -> Files:
    """Add `version` to an entry of `required_providers`, after its `source` if it has one."""
    file, node = entry.block.file, entry.expression
    if not isinstance(node, Object) or not node.values or "version" in node.named_members():
        return {}
    after = node.named_members().get("source", node.values[-1]).end
    if file.is_json:
        return _edited(file, [Edit(after, after, f', "version": "{value}"'.encode())])
    member = f'version = "{value}"'.encode()
    next_line = line_end(file.source, after)
    if next_line >= node.end:
        return _edited(file, [Edit(after, after, b", " + member)])
    line = indentation(file.source, after) + member + newline_near(file.source, after)
    return _edited(file, [Edit(next_line, next_line, line)])


def _with_argument(block: Block, name: str, value: str) -> Files:
    return _edited(block.file, setting(block.file.source, block, name, value.encode()))


def _with_new_block(world: World, folder: Folder, lines: list[str]) -> Files:
    path = os.path.realpath(os.path.join(folder.path, _USUAL_FILE))
    before = world.read_if_possible(path) or b""
    newline = newline_near(before or folder.files[0].source, 0)
    block = b"terraform {" + newline + _indented(lines, newline) + b"}" + newline
    return {path: before.rstrip(b"\r\n") + newline * 2 + block if before.strip() else block}


def _indented(lines: list[str], newline: bytes) -> bytes:
    return b"".join(b"  " + line.encode() + newline for line in lines)


def _edited(file: File, edits: list[Edit]) -> Files:
    return {os.path.realpath(file.path): apply_edits(file.source, edits)}
