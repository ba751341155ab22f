"""The edits for a set of changes, as files. A file that several roots read gets the edits of them all."""

import os
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from tfwrap.assessment.assessments import Change
from tfwrap.assessment.mends import Mend, MendKind
from tfwrap.base.errors import TfwrapError
from tfwrap.facts.terragrunt_stack import is_stack, template_folders
from tfwrap.mending.callers import Caller, mended_files
from tfwrap.mending.interface import ModuleChange
from tfwrap.mending.limits import Limits
from tfwrap.mending.passes import Fixed, Goal, fix_root
from tfwrap.project.ownership import own_folders
from tfwrap.project.session import Root, Session
from tfwrap.rules.dependencies import Versions
from tfwrap.versions.editor import Editor
from tfwrap.versions.subjects import ModuleSubject, Move, ProviderSubject, numbered

ModuleMends = Mapping[ModuleChange, Sequence[Mend]]


@dataclass(frozen=True)
class Draft:
    change: Change  # with its `fixes`
    mends: tuple[Mend, ...]  # that its own moves call for


class Drafter:
    def __init__(self, session: Session, editor: Editor) -> None:
        self._session = session
        self._editor = editor
        self._module_changes: dict[Hashable, ModuleChange | None] = {}
        self._versions: dict[ModuleChange, str] = {}
        self._fixed: dict[Hashable, Fixed] = {}
        self._limits: dict[Root, Limits] = {}
        self._read: dict[Root, set[str]] = {}

    def module_changes(self, change: Change) -> list[ModuleChange]:
        """Return each of a root's modules that moves, if both its versions can be read."""
        return list(filter(None, map(self._module_change, change.own_moves)))

    def _module_change(self, move: Move) -> ModuleChange | None:
        module, old, new = move.subject, numbered(move.old), numbered(move.new)
        if not isinstance(module, ModuleSubject) or module.is_nested or not module.source or not (old and new):
            return None
        if (module, old, new) not in self._module_changes:
            found = None
            if ":" not in module.template:  # a stack's remote template is a unit, and no module
                new_code = self._editor.sources.code(module, new)
                try:
                    old_code = self._editor.sources.code(module, old)
                    found = ModuleChange(
                        self._session, module, old_code, new_code, self._limits_of(module.root).refusal
                    )
                    self._versions[found] = str(new)
                except TfwrapError:  # the old version may be gone from its server, or have had another source
                    pass
            self._module_changes[module, old, new] = found
        return self._module_changes[module, old, new]

    def _limits_of(self, root: Root) -> Limits:
        """Every root that shares a file is rehearsed with it, so no fix is refused for another root's sake."""
        return self._limits.setdefault(root, Limits(self._session, root))

    def drafts(self, changes: Sequence[Change], mends: ModuleMends) -> list[Draft]:
        """Return each change with these mends, and with the fixes of the rules."""
        files: dict[str, bytes] = {}
        by_caller: dict[Caller, tuple[ModuleChange, dict[Hashable, Mend]]] = {}
        for module_change, found in mends.items():
            _, distinct = by_caller.setdefault(module_change.caller, (module_change, {}))
            distinct |= {(mend.kind, mend.name): mend for mend in found}
        for caller, (first, distinct) in by_caller.items():
            session = self._session.with_files(files)
            files |= mended_files(session, first.module.root, caller, list(distinct.values()), self._versions[first])
        own: dict[Root, list[Mend]] = {}
        for change in changes:
            own[change.root] = [
                mend for each, found in mends.items() if each.module.root == change.root for mend in found
            ]
            if change.own_moves:
                fixed = self._rule_fixes(change, files)
                files |= fixed.contents
                own[change.root] += _mends_in(fixed)
        drafts = []
        for change in changes:
            unset = [each.once_set_by(found) for each, found in mends.items() if each.module.root == change.root]
            edited = replace(change, fixes=self._read_by(change.root, files), unset=frozenset().union(*unset))
            drafts.append(Draft(edited, tuple(own[change.root])))
        return drafts

    def _rule_fixes(self, change: Change, earlier: Mapping[str, bytes]) -> Fixed:
        """Fix only what stands in the way of the new versions."""
        tool, release = self._editor.release(change.root, change.moves)
        root = change.root._replace(tool=tool)
        moves = [(move.subject, numbered(move.new)) for move in change.own_moves]
        providers = {each.source: version for each, version in moves if isinstance(each, ProviderSubject) and version}
        catalogue = self._session.catalogue(root)
        rules = frozenset(
            rule.id for rule in (*catalogue.rules, *catalogue.gates) if rule.fix and rule.affects(tool, release)
        )
        key = root, rules, frozenset(providers.items()), self._read_by(change.root, earlier)
        if key not in self._fixed:
            goal = Goal(release, None, deprecations=False, versions=Versions(providers) if providers else None)
            self._fixed[key] = fix_root(self._session, root, goal, self._limits_of(root), earlier)
        return self._fixed[key]

    def _read_by(self, root: Root, files: Mapping[str, bytes]) -> frozenset[tuple[str, bytes]]:
        read = self.paths_read_by(root) if files else set()
        return frozenset(
            (path, content) for path, content in files.items() if path in read or os.path.dirname(path) in read
        )

    def paths_read_by(self, root: Root) -> set[str]:
        """Return the real paths of a root's own folders, and of the files elsewhere that it links to or includes."""
        if root not in self._read:
            self._read[root] = set(self._paths(root))
        return self._read[root]

    def _paths(self, root: Root) -> Iterator[str]:
        world = self._session.world
        yield root.directory
        for template in template_folders(world, [root.directory]) if is_stack(world, root.directory) else ():
            yield from self._paths(root._replace(directory=template)) if not is_stack(world, template) else [template]
        for folder in own_folders(self._session, root):
            yield folder.path
            yield from (os.path.realpath(file.path) for file in folder.files)
        unit = self._session.unit(root)
        yield from map(os.path.realpath, unit.files.paths if unit else ())


def _mends_in(fixed: Fixed) -> Iterator[Mend]:
    for each in fixed.applied:
        yield Mend(
            MendKind.RULE,
            "",
            each.rule,
            text=each.title,
            path=each.path,
            line=each.line,
            changes_backend=each.changes_backend,
        )
    for left in fixed.unfixed:
        yield Mend(
            MendKind.BY_HAND, "", left.rule, text=f"{left.change}, since {left.reason}", path=left.path, line=left.line
        )
