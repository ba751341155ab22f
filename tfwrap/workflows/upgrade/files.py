"""Every file that the accepted moves write, and which move each is for."""

import os
from collections.abc import Iterator, Sequence

from tfwrap.assessment.assessments import Assessment
from tfwrap.assessment.search.groups import Group
from tfwrap.base.edited_world import Files
from tfwrap.facts.lock import LOCK_FILE, locked_modules, read_lock_file
from tfwrap.facts.pins import file_pins
from tfwrap.objects.provider_lock import PROVIDER_LOCK
from tfwrap.project.rehearser import Rehearser
from tfwrap.project.session import Root, Session
from tfwrap.versions.editor import Editor
from tfwrap.versions.release_files import PinLayout
from tfwrap.versions.releases import constraints_on_release
from tfwrap.versions.subjects import ModuleSubject, ProviderSubject, ReleaseSubject, SubjectKind, version_in
from tfwrap.versions.writing import NarrowedEntry, ProviderLocks


class FinalFiles:
    def __init__(
        self,
        rehearser: Rehearser,
        editor: Editor,
        layout: PinLayout,
        moving: Sequence[Group],
        assessments: Sequence[Assessment],
    ) -> None:
        """`assessments` are those of each root with all that it moves."""
        self.assessments = assessments
        self.layout = layout
        self._session = rehearser.session
        self._editor = editor
        self._locks = ProviderLocks(rehearser, editor.sources)
        self._moves = {group: group.moves(group.accepted) for group in moving if group.accepted}
        self._fixes = {path: content for each in assessments for path, content in each.change.fixes}
        moves = [move for some in self._moves.values() for move in some]
        self.contents = dict(editor.files(moves, fixes=self._fixes, layout=layout))

    def add_locks(self) -> None:
        """Add the module locks and the provider locks, as they were rehearsed. Raises NoChecksums."""
        for assessment in self.assessments:
            root, subjects = assessment.change.root, [move.subject for move in assessment.change.own_moves]
            if assessment.after and not all(isinstance(subject, ReleaseSubject) for subject in subjects):
                self.contents |= self._module_lock(root, assessment.after.files)
                moves_modules = any(isinstance(subject, ModuleSubject) for subject in subjects)
                self._locks.add(root, assessment.comparisons, moves_modules=moves_modules)
        self.contents |= self._locks.files()

    def _module_lock(self, root: Root, rehearsed: Files) -> Files:
        """The same file may hold a release that moves."""
        modules = locked_modules(self._session.with_files(rehearsed).world, root.directory)
        if modules == locked_modules(self._session.world, root.directory):
            return {}
        path = os.path.realpath(os.path.join(root.directory, LOCK_FILE))
        return {
            path: read_lock_file(self._session.with_files(self.contents).world, path)
            ._replace(modules=modules)
            .content()
        }

    def paths_of(self, group: Group) -> set[str]:
        """Return the files that change for a group. For one that is left behind, those are what keeps it in place."""
        keeping = {
            os.path.join(each.root.directory, name): each
            for each in self.layout.staying
            for name in (each.tool.pin_file, LOCK_FILE)
        }
        if group not in self._moves:
            return {path for path, each in keeping.items() if each in group.subjects and path in self.contents}
        paths = set(self._editor.files(self._moves[group], layout=self.layout)) - keeping.keys()
        for subject in group.subjects:
            provider_lock, lock = (
                os.path.realpath(os.path.join(subject.root.directory, name)) for name in (PROVIDER_LOCK, LOCK_FILE)
            )
            changed = self._locks.blocks.get(provider_lock, {}).keys()
            if isinstance(subject, ProviderSubject) and subject.source in changed:
                paths.add(provider_lock)
            elif isinstance(subject, ModuleSubject):
                moved = {
                    each.source for other in self._moves for each in other.subjects if isinstance(each, ProviderSubject)
                }
                paths |= {provider_lock} if changed - moved else set()
                paths |= {lock} if subject.locked and lock in self.contents else set()
        return paths | set(self._edited_for(group))

    def _edited_for(self, group: Group) -> Iterator[str]:
        """Yield the files that a group's edits change. A rule's fix names no subject, so it goes with the providers."""
        for assessment in (each for each in self.assessments if each.change.root in group.root_set):
            kinds = {move.subject.kind for move in assessment.change.own_moves}
            owns_rules = group.kind is (SubjectKind.PROVIDER if SubjectKind.PROVIDER in kinds else SubjectKind.RELEASE)
            names = {subject.name for subject in group.subjects} | ({""} if owns_rules else set())
            yield from (mend.path for mend in assessment.mends if mend.subject in names and mend.path in self._fixes)

    def narrowed_in(self, group: Group) -> list[NarrowedEntry]:
        providers = [each for each in group.subjects if isinstance(each, ProviderSubject) and group in self._moves]
        return list(filter(None, (self._locks.narrowed.get((each.root, each.source)) for each in providers)))


def confirm_release(session: Session, files: FinalFiles, group: Group) -> str:
    """Return why a root would not run on its release after all, as when another pin would win."""
    target = version_in(group.accepted)
    if not isinstance(group.first, ReleaseSubject) or target is None:
        return ""
    edited = session.with_files(files.contents)
    expected = {root._replace(tool=group.first.tool): target for root in group.roots}
    expected |= {each.root: each.current for each in files.layout.staying}
    for root, version in expected.items():
        pin, name = next(file_pins(edited.world, *root), None), session.world.shown(root.directory)
        if pin and not pin.spec.allows(version):
            return f"the pin {pin} would keep {name} from {version}; change or remove it"
        for place in constraints_on_release(edited, root):
            if not place.allows(version) and place.is_own:
                return f"{place.name} {place.value} ({place.shown(session.world)}) would refuse {version} in {name}"
    return ""
