"""Making the mends of one module call in the text of its files."""

import os
from collections.abc import Sequence

from tfwrap.assessment.mends import Mend, MendKind
from tfwrap.base.errors import TfwrapError
from tfwrap.language.alignment import keep_aligned
from tfwrap.language.blocks import Argument, File
from tfwrap.language.edits import Edit, apply_edits, line_end
from tfwrap.language.second_opinion import still_parses
from tfwrap.language.syntax import Reference, Splat
from tfwrap.mending.callers import Caller, CallSite
from tfwrap.mending.insertions import after_line, assignments, at_end_of_block, inner_indent
from tfwrap.project.session import Root, Session
from tfwrap.rules.fixes import members
from tfwrap.versions.module_code import OutputUse

_COMMENTS = {
    MendKind.KEEP_DEFAULT: "Version {} has other defaults. These keep the old ones.",
    MendKind.TURN_OFF: "Version {} would add objects. These turn them off.",
}


class CallEditor:
    """Each step reads the call again from what the steps before it wrote, so no two edits overlap."""

    def __init__(self, session: Session, root: Root, caller: Caller) -> None:
        self._session = session
        self._root = root
        self._caller = caller
        self._files: dict[str, bytes] = {}

    def mended(self, mends: Sequence[Mend], version: str) -> dict[str, bytes]:
        """Return the files that these mends change, by real path. `version` is for the comments."""
        by_kind = {kind: [mend for mend in mends if mend.kind is kind] for kind in MendKind}
        if renames := by_kind[MendKind.RENAME_OUTPUT]:
            self._rename_outputs(renames)
        for mend in by_kind[MendKind.RENAME_INPUT]:
            self._rename_input(mend)
        for mend in by_kind[MendKind.REMOVE_INPUT]:
            self._remove_input(mend)
        for kind, comment in _COMMENTS.items():
            if by_kind[kind]:
                self._add_inputs(comment.format(version), by_kind[kind])
        if moves := by_kind[MendKind.MOVE_OBJECT]:
            self._add_moved_blocks(moves)
        return self._files

    def _site(self) -> CallSite:
        return self._caller.read(self._session.with_files(self._files), self._root)

    def _rename_outputs(self, mends: Sequence[Mend]) -> None:
        new_names = {(mend.path, mend.name): mend.new_name for mend in mends}
        edits: dict[File, set[Edit]] = {}
        for use in self._site().output_uses:
            file = use.argument.block.file
            if new_name := new_names.get((os.path.realpath(file.path), use.name)):
                start = self._start_of_name(use)
                edits.setdefault(file, set()).add(Edit(start, start + len(use.name.encode()), new_name.encode()))
        for file, own in edits.items():
            self._edit(file, list(own))

    def _start_of_name(self, use: OutputUse) -> int:
        file, node = use.argument.block.file, use.node
        if isinstance(node, Reference):  # `module.CALL.NAME` or `each.value.NAME`
            position = node.at
            for name in node.names[:2]:
                position = self._find(file, name, position, node.end) + len(name.encode())
            return self._find(file, use.name, position, node.end)
        if isinstance(node, Splat):
            return self._find(file, use.name, node.source.end, node.end)
        return self._find(file, use.name, node.end - len(use.name.encode()), node.end)

    def _rename_input(self, mend: Mend) -> None:
        while argument := self._written(mend):
            file = argument.block.file
            start = self._find(file, mend.name, argument.start, argument.value_start)
            self._edit(file, [Edit(start, start + len(mend.name.encode()), mend.new_name.encode())])

    def _remove_input(self, mend: Mend) -> None:
        while argument := self._written(mend):
            file = argument.block.file
            self._edit(file, [members.removal(file.source, argument.start, argument.end)])

    def _written(self, mend: Mend) -> Argument | None:
        """Return a place in the mend's file where its input is still written. A `merge` may have several."""
        for argument in self._site().inputs:
            if argument.name == mend.name and os.path.realpath(argument.block.file.path) == mend.path:
                return argument
        return None

    def _add_inputs(self, comment: str, mends: Sequence[Mend]) -> None:
        site = self._site()
        values = {mend.name: mend.value for mend in sorted(mends, key=lambda mend: mend.name)}
        if site.home:
            paragraph = assignments(comment, values, inner_indent(site.home))
            self._edit(site.file, at_end_of_block(site.home, [paragraph]))
        else:
            paragraph = f"inputs = {{\n{assignments(comment, values, '  ')}\n}}"
            self._edit(site.file, [after_line(site.file, len(site.file.source), [paragraph])])

    def _add_moved_blocks(self, mends: Sequence[Mend]) -> None:
        site = self._site()
        blocks = [f"moved {{\n  from = {mend.name}\n  to   = {mend.new_name}\n}}" for mend in mends]
        if site.is_unit:
            path = self._caller.unit_moves_path
            file = File(path, self._session.world.read(path) or b"")
            self._edit(file, [after_line(file, len(file.source), blocks)])
        else:
            assert site.home is not None
            self._edit(site.file, [after_line(site.file, line_end(site.file.source, site.home.end), blocks)])

    def _find(self, file: File, name: str, start: int, end: int) -> int:
        offset = file.source.find(name.encode(), start, end)
        if offset < 0:  # it is spelled with escapes
            raise self._cannot_edit(file)
        return offset

    def _edit(self, file: File, edits: Sequence[Edit]) -> None:
        content = apply_edits(file.source, edits)
        if not still_parses(file.source, content):
            raise self._cannot_edit(file)
        self._files[os.path.realpath(file.path)] = content if file.is_json else keep_aligned(file.source, content)

    def _cannot_edit(self, file: File) -> TfwrapError:
        return TfwrapError(f"an edit would break {self._session.world.shown(file.path)}; make the move by hand")
