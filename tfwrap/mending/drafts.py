"""The edits for a set of changes, as files. A file that several roots read gets the edits of them all."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from tfwrap.assessment.assessments import Change
from tfwrap.assessment.mends import Mend, MendKind
from tfwrap.base.errors import TfwrapError
from tfwrap.base.versions import Version
from tfwrap.mending.call_edits import CallEditor
from tfwrap.mending.callers import Caller
from tfwrap.mending.interface import interface_mends, stale_inputs
from tfwrap.mending.limits import Limits
from tfwrap.mending.module_change import ModuleChange, Setting
from tfwrap.mending.passes import NOT_PROVABLE
from tfwrap.mending.rule_edits import RuleEditor
from tfwrap.mending.sharing import Sharing
from tfwrap.project.session import Session
from tfwrap.versions.editor import Editor
from tfwrap.versions.subjects import ModuleSubject, Move, numbered


@dataclass(frozen=True)
class Selection:
    """The edits to try. The rules' fixes are not listed, as they follow from the versions."""

    mends: Mapping[ModuleChange, Sequence[Mend]]
    removals: bool = True  # whether an argument may be removed

    def adding(self, change: ModuleChange, mend: Mend) -> "Selection":
        if mend in self.mends[change]:
            return self
        return replace(self, mends={**self.mends, change: [*self.mends[change], mend]})

    def without(self, mends: Iterable[Mend]) -> "Selection":
        """Take these mends from every root, as one root's would still edit a file that another shares."""
        unwanted = set(mends)
        kept = {change: [mend for mend in own if mend not in unwanted] for change, own in self.mends.items()}
        return replace(self, mends=kept)

    def without_removals(self) -> "Selection":
        kept = {change: list(map(_unless_removal, own)) for change, own in self.mends.items()}
        return Selection(kept, removals=False)


@dataclass(frozen=True)
class Draft:
    change: Change  # with its `fixes`
    mends: tuple[Mend, ...]  # that its own moves call for


class Drafter:
    def __init__(self, session: Session, editor: Editor, sharing: Sharing) -> None:
        self._session = session
        self._sources = editor.sources
        self._sharing = sharing
        self._rules = RuleEditor(session, editor, sharing)
        self._module_changes: dict[Hashable, ModuleChange | None] = {}

    def first_selection(self, changes: Sequence[Change]) -> Selection:
        """Return the edits that the modules' code calls for. This downloads both versions of each that moves."""
        moves = [move for change in changes for move in change.own_moves]
        module_changes = filter(None, map(self._module_change, moves))
        return Selection({each: interface_mends(each) for each in module_changes})

    def _module_change(self, move: Move) -> ModuleChange | None:
        """Return None unless the move is of a module that the project calls, and both versions can be read."""
        module, old, new = move.subject, numbered(move.old), numbered(move.new)
        if not isinstance(module, ModuleSubject) or module.is_nested or not (module.source and old and new):
            return None
        if ":" in module.template:  # a stack's remote template is a unit, and no module
            return None
        if (module, old, new) not in self._module_changes:
            self._module_changes[module, old, new] = self._read_versions(module, old, new)
        return self._module_changes[module, old, new]

    def _read_versions(self, module: ModuleSubject, old: Version, new: Version) -> ModuleChange | None:
        new_code = self._sources.code(module, new)
        try:
            old_code = self._sources.code(module, old)
        except TfwrapError:  # it may be gone from its server, or have had another source
            return None
        if any(code.folder.problems or not code.folder.files for code in (old_code, new_code)):
            return None  # a variable that could not be read would seem to be gone
        limits = Limits(self._session, module.root)
        return ModuleChange(self._session, module, old_code, new_code, str(new), limits.refusal)

    def drafts(self, changes: Sequence[Change], selection: Selection) -> list[Draft]:
        """Return each change with the selected mends, and with the fixes of the rules."""
        files: dict[str, bytes] = {}
        rule_mends = {}
        for change in changes:
            fixed, rule_mends[change.root] = self._rules.edits(change, files, removals=selection.removals)
            files |= fixed
        files = self._with_module_mends(selection, files)
        drafts = []
        for change in changes:
            own = {each: mends for each, mends in selection.mends.items() if each.root == change.root}
            edited = replace(change, fixes=self._sharing.read_by(change.root, files), unset=_no_longer_set(own))
            module_mends = [mend for mends in own.values() for mend in mends]
            drafts.append(Draft(edited, (*module_mends, *rule_mends[change.root])))
        return drafts

    def _with_module_mends(self, selection: Selection, earlier: Mapping[str, bytes]) -> dict[str, bytes]:
        by_caller: dict[Caller, list[ModuleChange]] = {}
        for change in selection.mends:
            by_caller.setdefault(change.caller, []).append(change)
        files = dict(earlier)
        for caller, changes in by_caller.items():
            mends = {(mend.kind, mend.name, mend.path): mend for each in changes for mend in selection.mends[each]}
            editor = CallEditor(self._session.with_files(files), changes[0].root, caller)
            files |= editor.mended(list(mends.values()), changes[0].version)
        return files


def _no_longer_set(mends: Mapping[ModuleChange, Sequence[Mend]]) -> frozenset[Setting]:
    settings: set[Setting] = set()
    for change, own in mends.items():
        for name in stale_inputs(change, own):
            settings.update(change.once_set_by(name))
    return frozenset(settings)


def _unless_removal(mend: Mend) -> Mend:
    if not mend.is_removal:
        return mend
    text = f"remove the input `{mend.name}`, since {NOT_PROVABLE}"
    return replace(mend, kind=MendKind.BY_HAND, text=text, is_removal=False)
