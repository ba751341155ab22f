"""One `upgrade`: find what was asked for, search for the newest versions that agree, and write them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from tfwrap.assessment.assessments import Assessment, Depth, Judge
from tfwrap.assessment.assessor import Assessor, Progress
from tfwrap.assessment.search.groups import Group
from tfwrap.assessment.search.searching import Search
from tfwrap.base.errors import TfwrapError
from tfwrap.base.versions import newest_first
from tfwrap.facts.version_places import Form, allowed_by
from tfwrap.mending.mender import Mender
from tfwrap.project.choosing import remember_upgrade
from tfwrap.project.rehearser import Rehearser
from tfwrap.project.roots import has_configuration
from tfwrap.project.session import Root
from tfwrap.versions.editor import Editor
from tfwrap.versions.release_files import PinLayout
from tfwrap.versions.subjects import ModuleSubject, ProviderSubject, ReleaseSubject, Subject, SubjectKind, version_in
from tfwrap.versions.writing import NoChecksums, refuse_if_edited, write_files
from tfwrap.workflows.upgrade.files import FinalFiles, confirm_release
from tfwrap.workflows.upgrade.grouping import Grouper
from tfwrap.workflows.upgrade.request import UpgradeRequest
from tfwrap.workflows.upgrade.results import MoveResult, Status, UpgradeResults
from tfwrap.workflows.upgrade.selecting import Selector
from tfwrap.workflows.upgrade.summary import renamed_providers, summarise
from tfwrap.workflows.upgrade.ties import Ties


class Upgrade:
    def __init__(self, rehearser: Rehearser, request: UpgradeRequest, progress: Progress | None = None) -> None:
        self._rehearser = rehearser
        self._session = rehearser.session
        self._request = request
        self._editor = editor = Editor(rehearser, PinLayout(request.only))
        assessor = Assessor(rehearser, editor, request.tolerance, progress, rehearses=request.rehearse)
        self._selector = Selector(rehearser, editor.sources, request)
        self._ties = Ties(rehearser, editor, self._selector, request)
        self._judge: Judge = Mender(assessor) if request.fix else assessor
        self._grouper = Grouper(self._session, editor, self._selector, self._ties, request)
        self._search = Search(rehearser, editor.sources, self._judge)
        self._unreadable: list[MoveResult] = []
        self._left_behind: list[Group] = []

    @property
    def _groups(self) -> list[Group]:
        return self._search.attempts.groups

    def run(self, roots: Sequence[Root]) -> UpgradeResults:
        """After Ctrl-C, it returns what was learned so far, and has written nothing."""
        try:
            files = self._searched(roots)
        except KeyboardInterrupt:
            return self._learned_so_far()
        results = self._results(files)  # while the files are still as they were
        refuse_if_edited(self._session.world, list(files.contents))
        if not self._request.dry_run:
            write_files(files.contents)
            for move in (move for group in self._groups if group.accepted for move in group.moves(group.accepted)):
                if isinstance(move.subject, ReleaseSubject) and (version := version_in(move.new)):
                    remember_upgrade(self._session, move.subject.root._replace(tool=move.subject.tool), version)
        return replace(results, lacks_configuration=not any(has_configuration(self._session, root) for root in roots))

    def _searched(self, roots: Sequence[Root]) -> FinalFiles:
        asked = self._asked(roots)
        # What a remote module calls is moved last, as that module's own version decides what it allows.
        nested = [each for each in asked if isinstance(each, ModuleSubject) and each.is_nested]
        self._ties.add_asked(asked)
        groups = self._grouper.groups([each for each in asked if each not in nested])
        while groups:
            self._search.run(groups, between=self._leave_behind)
            groups = [looser for group in groups for looser in self._grouper.looser_groups(group)]
        self._search.run(self._nested_groups(nested))
        return self._final_files()

    def _learned_so_far(self) -> UpgradeResults:
        world, attempts = self._session.world, self._search.attempts
        found = [
            summarise(world, attempts, self._request._replace(to=None), group, ())
            for group in self._groups
            if group.answers
        ]
        request = self._request
        return UpgradeResults(found, (), request.release, request.moves_dependencies, dry_run=True, is_interrupted=True)

    def _asked(self, roots: Sequence[Root]) -> list[Subject]:
        selector, request = self._selector, self._request
        asked: list[Subject] = []
        for root in roots if request.release else ():
            with self._noting_errors(root, SubjectKind.RELEASE):
                asked.append(selector.release(root, self._editor.sources.release_of(root)))
        found: list[Subject] = []
        for root in roots if request.moves_dependencies else ():
            with self._noting_errors(root, None):
                found += selector.dependencies(root)
        named = selector.asked_dependencies(found, is_complete=not self._unreadable)
        for root in dict.fromkeys(subject.root for subject in named):
            with self._noting_errors(root, None):
                own = (
                    [subject for subject in named if subject.root == root]
                    if selector.can_move_dependencies(root)
                    else []
                )
                asked += [each for each in map(selector.with_current, own) if each.current]
        return asked

    @contextmanager
    def _noting_errors(self, root: Root, kind: SubjectKind | None) -> Iterator[None]:
        """Turn an error in reading one root into a result, so that it hides nothing about the others."""
        try:
            yield
        except TfwrapError as error:
            name = root.tool.title if kind else "providers and modules"
            folder = self._session.world.shown(root.directory)
            self._unreadable.append(MoveResult(kind, name, root.tool, root.tool, [folder], error=str(error)))

    def _leave_behind(self) -> None:
        """Of the roots that shared a pin, move those that reach the best release. The others stay where they are."""
        for parts in self._grouper.sharing_pins:
            reached = newest_first(filter(None, (version_in(part.accepted) for part in parts)))
            best = next(iter(reached[::-1] if self._request.to and self._request.to.oldest else reached), None)
            for part in parts if best else ():
                if part.accepted != best and part not in self._left_behind:
                    self._left_behind.append(part)
                    self._take_back(part)

    def _take_back(self, release: Group) -> None:
        """Leave a release where it is. What was accepted on top of it has to be searched again."""
        if release.accepted:
            release.accepted = None
            for group in self._groups:
                if group.kind is not SubjectKind.RELEASE and set(group.roots) & set(release.roots):
                    group.accepted = None
                    self._search.reopen(group)

    def _nested_groups(self, nested: Sequence[ModuleSubject]) -> list[Group]:
        """Return the nested calls after the accepted moves, each with the versions that its caller allows."""
        groups = []
        for root in dict.fromkeys(each.root for each in nested):
            moves = self._search.attempts.change(root, {}).own_moves
            with self._noting_errors(root, None):
                recorded = self._editor.sources.recorded(root, self._editor.variant(root, moves), moves)
                for subject in (each for each in nested if each.root == root and each.key in recorded.calls):
                    call, locked = recorded.calls[subject.key], recorded.modules[subject.key]
                    now = replace(subject, source=call.source, current=version_in(locked.version) or locked.commit)
                    if now.current and not locked.tag and now.package == subject.package:
                        limits = list(filter(None, [call.constraint]))
                        wanted = self._selector.wanted([now])
                        groups.append(
                            Group(
                                [now],
                                [
                                    each
                                    for each in wanted
                                    if isinstance(each, str) or allowed_by(limits, each, Form.MODULE_CONSTRAINT)
                                ],
                            )
                        )
        return groups

    def _final_files(self) -> FinalFiles:
        """Work out every file. A move whose files cannot be made is taken back, and the rest are assessed again."""
        staying = [each for group in self._left_behind for each in group.subjects if isinstance(each, ReleaseSubject)]
        parted = replace(self._editor.layout, staying=tuple(staying))
        while True:
            moving = [group for group in self._groups if group.accepted]
            files = FinalFiles(self._rehearser, self._editor, parted, moving, self._final_assessments(moving))
            try:
                files.add_locks()
            except NoChecksums as error:
                in_root = [group for group in moving if error.root in group.roots]
                own = [
                    each
                    for each in in_root
                    if isinstance(each.first, ProviderSubject) and each.first.source == error.provider
                ]
                for group in own or in_root:
                    group.accepted, group.error = None, str(error)
                continue
            stuck = {group: problem for group in moving if (problem := confirm_release(self._session, files, group))}
            for group, problem in stuck.items():
                group.accepted, group.error = None, f"{problem}; nothing was changed"
            if not stuck:
                return files

    def _final_assessments(self, moving: Sequence[Group]) -> list[Assessment]:
        attempts = self._search.attempts
        roots = dict.fromkeys(root for group in moving for root in attempts.roots_of(group))
        final = self._judge.assess_all(
            [attempts.change(root, {}) for root in roots], Depth.PLAN, "to confirm the whole"
        )
        for each in final:
            if not each.agrees:
                raise TfwrapError(
                    f"{each.name}: one move could not be made, and without it the others do not agree, so nothing was "
                    "changed; move the release, the providers and the modules one at a time"
                )
        return final

    def _results(self, files: FinalFiles) -> UpgradeResults:
        world, request = self._session.world, self._request
        results = []
        for group in self._groups:
            result = summarise(world, self._search.attempts, request, group, files.assessments)
            result = replace(
                result, files=sorted(map(world.shown, files.paths_of(group))), narrowed=files.narrowed_in(group)
            )
            if isinstance(group.first, ReleaseSubject) and not group.error:
                _, unlisted = self._editor.sources.releases(group.first.root._replace(tool=group.first.tool))
                has_units = any(self._rehearser.settings(root).through_terragrunt for root in group.roots)
                renamed = renamed_providers(world, result)
                result = replace(result, unlisted=unlisted, has_units=has_units, renamed_providers=renamed)
            if group in self._left_behind:
                result = _as_left_behind(result)
            elif result.is_refusal and any(other.accepted and other.first in group.subjects for other in self._groups):
                result = replace(result, error="", is_refusal=False)  # its roots have moved apart
            results.append(result)
        return UpgradeResults(
            [*results, *self._unreadable],
            files.assessments,
            request.release,
            request.moves_dependencies,
            request.dry_run,
        )


def _as_left_behind(result: MoveResult) -> MoveResult:
    suiting = result.with_status(Status.AGREES)
    versions = [replace(each, status=Status.LEFT_BEHIND) if each is suiting else each for each in result.versions]
    error = "" if result.is_refusal else result.error  # --to asked only for the roots that agree
    return replace(result, versions=versions, left_behind=True, error=error)
