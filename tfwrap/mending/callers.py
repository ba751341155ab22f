"""Where a module is given its inputs: in a `module` block, or in a Terragrunt unit's `inputs`. And the edits there."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tfwrap.assessment.mends import Mend, MendKind
from tfwrap.base.errors import TfwrapError
from tfwrap.facts.terragrunt_file import read_terragrunt_file
from tfwrap.facts.terragrunt_unit import unit_file
from tfwrap.language.alignment import keep_aligned
from tfwrap.language.blocks import Argument, Block, File
from tfwrap.language.bodies import member_spans
from tfwrap.language.edits import Edit, apply_edits, line_end, newline_near
from tfwrap.language.folder import Folder
from tfwrap.language.second_opinion import still_parses
from tfwrap.language.syntax import Object, Reference, Splat, is_call
from tfwrap.project.session import Root, Session
from tfwrap.rules.fixes import members
from tfwrap.versions.module_code import OutputUse, output_uses
from tfwrap.versions.subjects import ModuleSubject

_PLACEHOLDER = b"tfwrap_placeholder = 0"
_MOVED_FILE = "moved.tf"  # Terragrunt copies it beside the unit's module
_Edits = Iterator[tuple[File, Edit]]


@dataclass(frozen=True)
class Caller:
    root: Root | None  # a unit; None for a `module` block, which is the same for every root that reads it
    folder: str
    call_name: str = ""

    def module(self, session: Session, root: Root) -> Folder:
        return session.loader.folder(root.tool, self.folder)

    def blocks(self, session: Session, root: Root) -> list[Block]:
        """Return the blocks whose arguments are the inputs. The first is where a new one belongs."""
        if self.root is None:
            return list(filter(None, [self.module(session, root).named("module", self.call_name)]))
        unit = session.unit(self.root)
        paths = [unit_file(session.world, self.folder) or "", *(unit.included_paths if unit else ())]
        return [block for path in paths for block in _input_objects(session, path)]

    def inputs(self, session: Session, root: Root) -> dict[str, Argument]:
        blocks = reversed(self.blocks(session, root))
        return {
            name: each for block in blocks for name, each in (block.arguments if self.root else block.inputs).items()
        }

    def output_uses(self, session: Session, root: Root) -> list[OutputUse]:
        return [] if self.root else list(output_uses(self.module(session, root), self.call_name))


def caller_of(module: ModuleSubject) -> Caller:
    if module.call is None:
        return Caller(
            module.root._replace(directory=module.template or module.root.directory),
            module.template or module.root.directory,
        )
    return Caller(None, module.call.scope.folder.path, module.call.block.name)


def _input_objects(session: Session, path: str) -> Iterator[Block]:
    """Yield the objects that are written out in a file's `inputs`, alone or in a `merge`. The winner is first."""
    file, arguments = read_terragrunt_file(session.world, path) or (None, {})
    if file and "inputs" in arguments:
        value = arguments["inputs"].expression
        for node in reversed(value.parts) if is_call(value, "merge") else [value]:
            if isinstance(node, Object):
                yield Block(file, ("inputs", (), node.at, node.end, member_spans(node, file.source), []))


def mended_files(session: Session, root: Root, caller: Caller, mends: Sequence[Mend], version: str) -> dict[str, bytes]:
    """Return the files with one call's mends. Each step reads what the one before it wrote."""
    files: dict[str, bytes] = {}
    for step in (_renamed_outputs, _changed_inputs, _new_inputs, _moved_blocks):
        edited = session.with_files(files)
        by_file: dict[str, tuple[File, set[Edit]]] = {}
        for file, edit in step(edited, root, caller, mends, version):
            by_file.setdefault(os.path.realpath(file.path), (file, set()))[1].add(edit)
        for path, (file, edits) in by_file.items():
            content = apply_edits(file.source, edits)
            if not still_parses(file.source, content):
                raise TfwrapError(f"an edit would break {session.world.shown(path)}; make the move by hand")
            files[path] = (
                keep_aligned(file.source, content) if step is _changed_inputs and not file.is_json else content
            )
    return files


def _renamed_outputs(session: Session, root: Root, caller: Caller, mends: Sequence[Mend], version: str) -> _Edits:
    new_names = {mend.name: mend.new_name for mend in mends if mend.kind is MendKind.RENAME_OUTPUT}
    for use in caller.output_uses(session, root) if new_names else ():
        if use.name in new_names:
            file, name = use.argument.block.file, use.name.encode()
            if isinstance(use.node, Reference):
                after = file.source.index(caller.call_name.encode(), use.node.at + len("module")) + len(
                    caller.call_name
                )
            else:
                after = use.node.parts[0].end
            start = (
                file.source.index(name, after)
                if isinstance(use.node, Reference | Splat)
                else file.source.rindex(name, after, use.node.end)
            )
            yield file, Edit(start, start + len(name), new_names[use.name].encode())


def _changed_inputs(session: Session, root: Root, caller: Caller, mends: Sequence[Mend], version: str) -> _Edits:
    for mend in (each for each in mends if each.kind in (MendKind.RENAME_INPUT, MendKind.REMOVE_INPUT)):
        for block in caller.blocks(session, root):
            if argument := (block.arguments if caller.root else block.inputs).get(mend.name):
                file = argument.block.file
                if mend.kind is MendKind.RENAME_INPUT:
                    yield file, members.renaming(file.source, argument, mend.new_name)
                else:
                    yield file, members.removal(file.source, argument.start, argument.end)


def _new_inputs(session: Session, root: Root, caller: Caller, mends: Sequence[Mend], version: str) -> _Edits:
    comments = {
        MendKind.KEEP_DEFAULT: f"# Version {version} has other defaults. These keep the old ones.",
        MendKind.TURN_OFF: f"# Version {version} would add objects. These turn them off.",
    }
    lines: list[bytes] = []
    for kind, comment in comments.items():
        if own := [mend for mend in mends if mend.kind is kind]:
            lines += [b"", comment.encode(), *_assignments(own)]
    if not lines:
        return
    block = next(iter(caller.blocks(session, root)), None)
    if caller.root and (block is None or os.path.dirname(block.file.path) != caller.folder):
        path = unit_file(session.world, caller.folder) or ""
        file = File(path, session.world.read(path) or b"")
        yield (
            file,
            _appending(
                file, len(file.source), [b"inputs = {", *(b"  " + each if each else b"" for each in lines[1:]), b"}"]
            ),
        )
        return
    assert block is not None
    source, newline = block.file.source, newline_near(block.file.source, block.start)
    (edit,) = members.setting(source, block, "tfwrap_placeholder", b"0")
    before, _, after = edit.text.partition(_PLACEHOLDER)
    indent = before[len(before.rstrip(b" \t")) :]
    text = newline.join(indent + line if line else b"" for line in lines)
    yield block.file, edit._replace(text=before.removesuffix(indent) + text + after)


def _assignments(mends: Sequence[Mend]) -> list[bytes]:
    """Return lines as `fmt` would lay them out: the short ones lined up, and then those of several lines."""
    short = [mend for mend in mends if "\n" not in mend.value]
    width = max((len(mend.name) for mend in short), default=0)
    lines = [f"{mend.name:{width}} = {mend.value}" for mend in short]
    for mend in (each for each in mends if each not in short):
        first, *rest = mend.value.replace("\r\n", "\n").split("\n")
        margin = 0 if first.startswith("<<") else len(rest[-1]) - len(rest[-1].lstrip())
        lines += [f"{mend.name} = {first}", *(line[margin:] if line[:margin].isspace() else line for line in rest)]
    return [line.encode() for line in lines]


def _moved_blocks(session: Session, root: Root, caller: Caller, mends: Sequence[Mend], version: str) -> _Edits:
    lines: list[bytes] = []
    for mend in (each for each in mends if each.kind is MendKind.MOVE_OBJECT):
        lines += [b"", b"moved {", f"  from = {mend.name}".encode(), f"  to   = {mend.new_name}".encode(), b"}"]
    if lines and caller.root:
        path = os.path.join(caller.folder, _MOVED_FILE)
        file = File(path, session.world.read(path) or b"")
        yield file, _appending(file, len(file.source), lines[1:])
    elif lines:
        (block,) = caller.blocks(session, root)
        yield block.file, _appending(block.file, line_end(block.file.source, block.end), lines[1:])


def _appending(file: File, offset: int, lines: Sequence[bytes]) -> Edit:
    """Return the edit that adds lines at the start of a line or at the end of the file, after a blank one."""
    newline = newline_near(file.source, max(offset - 1, 0))
    gap = b"" if offset == 0 else newline * (1 if file.source[:offset].endswith(b"\n") else 2)
    return Edit(offset, offset, gap + newline.join(lines) + newline)


def why_no_new_input(session: Session, root: Root, caller: Caller) -> str:
    """Return why no input can be added. Empty if one can."""
    path = unit_file(session.world, caller.folder) if caller.root else None
    _, arguments = (path and read_terragrunt_file(session.world, path)) or (None, {})
    block = next(iter(caller.blocks(session, root)), None)
    if "inputs" in arguments and (block is None or block.file.path != path):
        return "the unit's `inputs` is computed"
    return "the file is JSON" if (path or (block.file.path if block else "")).endswith(".json") else ""
