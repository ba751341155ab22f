"""Running every check on one root's change, with what its earlier rehearsals have shown."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from tfwrap.assessment.assessments import Change, Findings, ReadingRoot, fetched_module_at, is_within
from tfwrap.assessment.checks.constraints import check_places, fetched_constraints
from tfwrap.assessment.checks.installation import check_failures, check_installed, check_locked
from tfwrap.assessment.checks.maturity import check_coverage, check_due
from tfwrap.assessment.checks.module_calls import check_call, check_needs, missing_outputs
from tfwrap.assessment.checks.readers import Readers
from tfwrap.assessment.checks.rules import Judged, check_rules
from tfwrap.assessment.checks.state import StateCheck, check_readers, contents_in
from tfwrap.assessment.checks.unit_inputs import check_unit_inputs
from tfwrap.assessment.leeway import Leeway
from tfwrap.assessment.reasons import Proof, Reason, ReasonKind, Weight
from tfwrap.assessment.verdicts import Trial, Verdict, hidden_in, proof_of, worst
from tfwrap.assessment.views import View, Views
from tfwrap.base.errors import TfwrapError
from tfwrap.base.versions import Version
from tfwrap.facts.state_formats import Release, cannot_take_over
from tfwrap.objects.provider_lock import read_provider_lock
from tfwrap.project.rehearser import Rehearser
from tfwrap.project.session import Root
from tfwrap.rehearsal.comparison import Comparison
from tfwrap.rehearsal.installed import Installed
from tfwrap.rehearsal.root import Rehearsal
from tfwrap.rehearsal.variant import Variant
from tfwrap.rules.dependencies import Versions
from tfwrap.versions.editor import Editor
from tfwrap.versions.subjects import (
    ModuleSubject,
    Move,
    ProviderSubject,
    ReleaseSubject,
    Revision,
    WrittenMove,
    numbered,
    version_in,
)


class Examiner:
    def __init__(self, rehearser: Rehearser, editor: Editor, readers: Readers, root: Root, *, rehearses: bool) -> None:
        self.rehearses = rehearses
        self._rehearser = rehearser
        self._world = rehearser.session.world
        self._editor = editor
        self._all_readers = readers
        self._root = root
        self._views = Views(rehearser, root)
        self._fetched: Sequence[Installed] = ()  # by the baseline
        self.leeway = Leeway(rehearser.settings(root))
        self._proof = (
            Proof.WHOLE_PLAN if rehearses else Proof.NOTHING
        )  # that can be hoped for, until a trial shows less
        self._states: dict[Sequence[str], StateCheck] = {}

    @property
    def knowledge(self) -> Hashable:
        """It changes when a rehearsal has shown something that bears on the answers from the files."""
        return self._proof, self._views.workspaces, bool(self._fetched and self._views.unread)

    def from_files(self, change: Change, *, needs_plan: bool, reads_code: bool) -> Findings:
        """Judge a change with no run of its own. A doubt that a plan is expected to answer does not count."""
        findings = self._of_sides(change, dict(change.fixes), ())
        for move in change.own_moves if reads_code else ():
            if isinstance(move.subject, ModuleSubject) and isinstance(move.new, Version):
                findings.reasons += dict.fromkeys(self._by_code(change, move, move.subject, move.new))
        if reads_code:
            self._check_unit_inputs(change, findings)
        return _settled(findings, change, self._proof, needs_plan=needs_plan)

    def _check_unit_inputs(self, change: Change, findings: Findings) -> None:
        session = self._rehearser.session.with_files(dict(change.fixes))
        for move in change.own_moves:
            check_unit_inputs(session, self._editor.sources, move, findings)

    def _by_code(self, change: Change, move: Move, module: ModuleSubject, version: Version) -> Iterator[Reason]:
        session = self._rehearser.session.with_files(dict(change.fixes))
        code = self._editor.sources.code(module, version)
        if module.call:
            caller = session.loader.folder(self._root.tool, module.call.scope.folder.path)
            call = caller.named("module", module.call.block.name) or module.call.block
            yield from check_call(self._world, move.name, call, caller, code)
        entries = read_provider_lock(self._world, self._root.directory).entries
        providers = {source: found for source, entry in entries.items() if (found := version_in(entry.version))}
        providers |= _versions({each: each.old for each in change.undone}).providers
        providers |= _versions({each: each.new for each in change.own_moves}).providers
        yield from check_needs(move, code, self._release(change).version, providers, change.own_moves)

    def from_installation(self, change: Change, after: Variant, found: Comparison, *, needs_plan: bool) -> Findings:
        findings = self._of_runs(change, after, [found], is_rehearsed=False)
        return _settled(findings, change, self._proof, needs_plan=needs_plan)

    def from_rehearsal(
        self, change: Change, rehearsal: Rehearsal, after: Variant, trials: Sequence[Trial], *, needs_plan: bool
    ) -> Findings:
        self._views.workspaces = tuple(dict.fromkeys(site.workspace for site in rehearsal.sites))
        self._fetched = rehearsal.installed
        findings = self._of_runs(change, after, [trial.comparison for trial in trials], is_rehearsed=True)
        errors = [error for trial in trials if trial.comparison.failure for error in trial.comparison.failure.errors]
        if errors and not any(error.summary == "Unsupported attribute" for error in errors):
            findings.later_errors += self._missing_outputs(change)
        proof = proof_of(trials)
        is_of_any_version = not any(hidden_in(trial.comparison) for trial in trials)
        if is_of_any_version and (
            worst(trial.verdict for trial in trials) is not Verdict.DIFFERS or proof < Proof.PLAN
        ):
            self._proof = min(self._proof, proof)
        doubts = [str(doubt) for trial in trials for doubt in trial.comparison.doubts]
        findings = _settled(findings, change, proof, needs_plan=needs_plan, doubt=next(iter(doubts), ""))
        if any(trial.verdict is Verdict.DIFFERS for trial in trials):  # a warning may name the cause of that
            findings.notes, findings.settled = [*findings.settled, *findings.notes], []
        return findings

    def _missing_outputs(self, change: Change) -> Iterator[str]:
        """The binary looks at the uses of a module's outputs only once its inputs fit."""
        loader = self._rehearser.session.with_files(dict(change.fixes)).loader
        for move in change.own_moves:
            module, version = move.subject, numbered(move.new)
            if isinstance(module, ModuleSubject) and module.call and module.source and version:
                with suppress(TfwrapError):
                    code = self._editor.sources.code(module, version)
                    caller = loader.folder(self._root.tool, module.call.scope.folder.path)
                    missing = missing_outputs(self._world, module.call.block.name, caller, code)
                    yield from (f"{move.target} {text}" for text in missing)

    def _of_runs(self, change: Change, after: Variant, found: Sequence[Comparison], *, is_rehearsed: bool) -> Findings:
        installed = list({each.folder: each.installed for each in found if each.installed}.values())
        findings = self._of_sides(change, after.overlay, installed)
        is_forbidden = any(reason.kind is ReasonKind.FORBIDDEN for reason in findings.reasons)
        failures = check_failures(self._world, change, found, is_rehearsed=is_rehearsed)
        findings.reasons += [each for each in failures if not (is_forbidden and each.kind is ReasonKind.FORBIDDEN)]
        findings.reasons += check_installed(self._world, change.own_moves, installed)
        self._check_unit_inputs(change, findings)
        if change.moves and all(isinstance(move, WrittenMove) for move in change.moves) and not change.undone:
            replaced = dict.fromkeys(self._rehearser.settings(self._root).stand_ins)  # as is a lock that git ignores
            world = self._rehearser.session.with_files({**dict(change.fixes), **replaced}).world
            findings.reasons += check_locked(world, self._root.directory, self._fetched, installed)
        return findings

    def _release(self, change: Change) -> Release:
        return self._editor.release(self._root, change.moves, [move.undo for move in change.undone if move.undo])

    def _of_sides(self, change: Change, files: Mapping[str, bytes], installed: Sequence[Installed]) -> Findings:
        """Judge the root before and after. `installed` is by the candidate, if it was run."""
        moves = change.own_moves
        new = self._release(change)
        old = Release(*change.before.variant.program[:2]) if change.before else self._editor.release(self._root, ())
        old_files = change.before.variant.overlay if change.before else {}
        moves_modules = any(isinstance(move.subject, ModuleSubject) for move in (*moves, *change.undone))
        fetched = self._fetched if self._views.unread or (moves_modules and installed) else ()
        before = self._views.of(old.tool, old_files, fetched)
        if installed and (self._views.unread or moves_modules):
            after = self._views.of(new.tool, files, installed)
            before = before if fetched else self._views.of(old.tool, files, installed)
        else:  # Terragrunt's copy of a module is not the file that a fix edits
            is_stale = bool(change.fixes) and self._rehearser.settings(self._root).through_terragrunt
            after = self._views.of(
                new.tool, files if change.before or change.fixes else {}, () if is_stale else fetched
            )
        old_versions = _locked(self._fetched or installed).moved(_versions({move: move.old for move in moves}))
        new_versions = _locked(installed or self._fetched).moved(_versions({move: move.new for move in moves}))
        is_one_of_many = old != new and not installed
        sides = [
            Judged(view, view.narrowed if is_one_of_many else view.engines, release, versions)
            for view, release, versions in ((before, old, old_versions), (after, new, new_versions))
        ]
        findings = Findings()
        findings.evidence = after.evidence(new.version, new_versions)
        findings.reasons += self._by_places(moves, after, sees_new_modules=bool(installed) or not moves_modules)
        if old != new:
            self._check_release(change, old, new, after, findings)
        check_rules(sides[0], sides[1], [move.subject.name for move in moves], findings)
        if not installed:  # what the rules find in a module's old code says nothing of its new code
            keys = [move.subject.key for move in moves if isinstance(move.subject, ModuleSubject)]
            findings.reasons = [each for each in findings.reasons if not _is_in_module(each, keys)]
        return findings

    def _by_places(self, moves: Sequence[Move], view: View, *, sees_new_modules: bool) -> Iterator[Reason]:
        for move in moves:
            places = list(self._editor.places(move.subject))
            if isinstance(move.subject, ReleaseSubject) and sees_new_modules:
                places += fetched_constraints(self._root, view, places)
            if isinstance(move.new, Version) and not isinstance(move, WrittenMove):
                yield from dict.fromkeys(check_places(self._world, move.name, places, move.new))

    def _check_release(self, change: Change, old: Release, new: Release, view: View, findings: Findings) -> None:
        workspaces = self._views.workspaces
        if workspaces not in self._states:
            self._states[workspaces] = StateCheck(self._rehearser, self._root, workspaces)
        findings.reasons += self._states[workspaces].reasons(old, new)
        contents = contents_in(view)
        findings.readers = self._readers
        findings.cannot_go_back = cannot_take_over(old, new, contents)
        if self._readers:
            moving = [move.subject.root for move in change.moves if isinstance(move.subject, ReleaseSubject)]
            names = {self._world.shown(root.directory) for root in (*moving, *change.moving_with)}
            findings.reasons += check_readers(
                [each for each in self._readers if each.root not in names], old, new, contents
            )
        assert findings.evidence is not None
        findings.reasons += check_coverage(findings.evidence.coverage)
        if not isinstance(change.release_move, WrittenMove):
            offered, _ = self._editor.sources.releases(self._root._replace(tool=new.tool))
            findings.reasons += check_due(findings.evidence.coverage, offered)

    @cached_property
    def _readers(self) -> list[ReadingRoot]:
        return self._all_readers.of(self._root)


def _settled(findings: Findings, change: Change, proof: Proof, *, needs_plan: bool, doubt: str = "") -> Findings:
    """Take out the reasons that this much proof answers. `doubt` is why plans that were made prove too little."""
    if (needs_plan or change.fixes) and proof < Proof.PLAN:
        text = "could not be planned, and --require-plan and --fix both need a plan"
        if doubt:
            text = f"could not be compared in full, which --require-plan and --fix both need: {doubt}"
        findings.reasons.append(Reason(ReasonKind.NO_PLAN, Weight.FAULT, text))
    answered = [reason for reason in findings.reasons if reason.settled_by and reason.settled_by <= proof]
    findings.reasons = [reason for reason in findings.reasons if reason not in answered]
    findings.settled = [reason.concern for reason in answered if reason.concern]
    return findings


def _is_in_module(reason: Reason, keys: Sequence[str]) -> bool:
    return reason.concern is not None and is_within(fetched_module_at(reason.concern.file), keys)


def _locked(installed: Sequence[Installed]) -> Versions:
    entries = [entry for each in installed for entry in each.lock.entries.values()]
    return Versions({entry.source: version for entry in entries if (version := version_in(entry.version))})


def _versions(revisions: Mapping[Move, Revision]) -> Versions:
    known = {move.subject: version for move, revision in revisions.items() if (version := version_in(revision))}
    providers = {each.source: version for each, version in known.items() if isinstance(each, ProviderSubject)}
    return Versions(
        providers, {each.key: version for each, version in known.items() if isinstance(each, ModuleSubject)}
    )
