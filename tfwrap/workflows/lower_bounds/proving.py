"""Judging the lower bounds of one module."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from tfwrap.base.edited_world import Files
from tfwrap.base.errors import TfwrapError
from tfwrap.base.text import series
from tfwrap.base.versions import Version
from tfwrap.facts.version_places import VersionPlace
from tfwrap.project.ownership import is_fetched, own_folders
from tfwrap.project.rehearser import Rehearser
from tfwrap.project.session import Root
from tfwrap.rehearsal.failures import Diagnostic, Failure
from tfwrap.rules.lower_bound import later_features
from tfwrap.rules.rule import Finding
from tfwrap.versions.sources import Sources
from tfwrap.versions.subjects import ProviderSubject, ReleaseSubject, Subject
from tfwrap.workflows.lower_bounds.allowed import ANY_VERSION, OLDEST_RELEASE, Allowed, Constraints, floor_of
from tfwrap.workflows.lower_bounds.raising import raised
from tfwrap.workflows.lower_bounds.results import Bound, BoundVerdict, ModuleBounds
from tfwrap.workflows.lower_bounds.searching import BoundSearch
from tfwrap.workflows.lower_bounds.trials import Combination, Trials, is_about_the_code

Log = Callable[[str], None]


class Prover:
    """`edits` are files to judge in place of those on the disk."""

    def __init__(self, rehearser: Rehearser, sources: Sources, root: Root, edits: Files, log: Log) -> None:
        self._root = root
        self._sources = sources
        self._log = log
        self._trials = Trials(rehearser, root, edits)
        self._session = rehearser.session.with_files(self._trials.files)
        self._constraints = Constraints(self._session, sources, root, own_folders(self._session, root))

    def try_oldest(self) -> None:
        """Run the one trial that a module with true bounds needs. `prove` reports whatever goes wrong."""
        with suppress(TfwrapError):
            self._trials.failure(self._oldest_choice())

    def prove(self, guesses: dict[str, Version]) -> ModuleBounds:
        """Judge each bound. No other trial may be running. `guesses` has other modules' answers, and gets these."""
        try:
            return self._prove(guesses)
        except TfwrapError as error:
            return ModuleBounds(self._root, obstacle=str(error))

    def _prove(self, guesses: dict[str, Version]) -> ModuleBounds:
        if self._trials.failure(self._oldest_choice()):
            newest = Combination(self._allowed()[-1].obtainable[-1], {})
            if failure := self._trials.failure(newest):
                return self._failing_on_newest(newest.release, failure)
        # By now the remote modules have been fetched, and their constraints may have ruled the first choice out.
        all_allowed = self._allowed()
        choice = self._oldest_choice()
        if self._trials.failure(choice):
            choice = _choice_of({allowed.subject: allowed.obtainable[-1] for allowed in all_allowed})
        searches = self._search_each(all_allowed, choice, guesses)
        *providers, release = map(self._bound, all_allowed, searches)
        return ModuleBounds(self._root, [release, *providers])

    def _allowed(self) -> list[Allowed]:
        if self._trials.installed and not self._constraints.installed:
            self._constraints.add_fetched_modules(self._trials.installed)
        return self._constraints.allowed()

    def _oldest_choice(self) -> Combination:
        return _choice_of({allowed.subject: self._worth_trying(allowed)[0] for allowed in self._allowed()})

    def _worth_trying(self, allowed: Allowed) -> list[Version]:
        """Return the versions that can be had, less the releases that are known to lack a feature in use."""
        features = self._later_features(allowed)
        versions = [each for each in allowed.obtainable if not self._lacking(features, each)]
        return versions or [allowed.obtainable[-1]]

    def _later_features(self, allowed: Allowed) -> list[Finding]:
        """Ask the gates, which need no download, and which also see the expressions that `validate` skips."""
        if not isinstance(allowed.subject, ReleaseSubject):
            return []
        oldest = max(allowed.oldest, OLDEST_RELEASE)
        found = later_features(self._session.engine(self._root), oldest, allowed.obtainable[-1])
        world = self._session.world
        return [
            each for each in found if each.hit.place and not is_fetched(world, self._root, each.hit.place.file.path)
        ]

    def _lacking(self, features: Sequence[Finding], release: Version) -> list[Diagnostic]:
        lacking = []
        for finding in features:
            if finding.hit.place and finding.rule.affects(self._root.tool, release):
                message, _, _ = finding.message.partition("; this is")
                lacking.append(Diagnostic(message, "", finding.hit.place.file.path, finding.hit.place.line))
        return lacking

    def _search_each(
        self, all_allowed: Sequence[Allowed], choice: Combination, guesses: dict[str, Version]
    ) -> list[BoundSearch]:
        """Lower one subject at a time, from a choice that passes, so that all the answers pass together.

        The release comes last, or a new provider that an old release cannot run would be held against the release.
        """
        searches: dict[Subject, BoundSearch] = {}
        *providers, release = all_allowed
        for allowed in (*providers, release, *providers):
            subject = allowed.subject
            # A provider has a second turn only if an old version of it could not be run on the newest release.
            first_turn = searches.get(subject)
            if first_turn and (first_turn.newest_failing or not first_turn.skipped):
                continue
            versions = [each for each in self._worth_trying(allowed) if each <= choice.of(subject)]
            search = BoundSearch(versions, partial(self._try, choice, subject), partial(self._sources.discard, subject))
            search.run(guesses.get(subject.name))
            if search.newest_failing:
                guesses[subject.name] = search.oldest_passing
            searches[subject] = search
            choice = choice.moving(subject, search.oldest_passing)
        return list(searches.values())

    def _try(self, choice: Combination, subject: Subject, version: Version) -> Failure | None:
        failure = self._trials.failure(choice.moving(subject, version))
        outcome = "passes" if failure is None else "fails" if is_about_the_code(failure) else "cannot be run"
        folder = self._session.world.shown(self._root.directory)
        self._log(f"{subject.name} {version} {outcome}" + ("" if folder == "." else f" in {folder}"))
        return failure

    def _bound(self, allowed: Allowed, search: BoundSearch) -> Bound:
        passing = search.oldest_passing
        failing, errors = self._newest_failing(allowed, search)
        untried_because = _why_untried(allowed, search, failing)
        place = _binding_place(allowed.subject.places)
        if failing:
            verdict = BoundVerdict.FALSE
        elif place is None:
            verdict = BoundVerdict.ABSENT
        else:
            verdict = BoundVerdict.UNPROVEN if untried_because else BoundVerdict.PROVEN
        bound = Bound(
            subject=allowed.subject,
            verdict=verdict,
            place=place,
            oldest_allowed=allowed.oldest,
            oldest_passing=None if search.has_given_up else passing,
            newest_failing=failing,
            errors=errors,
            untried_because=untried_because,
        )
        _, raises = raised(self._session, [bound] if failing else [])
        return replace(bound, raises=raises)

    def _newest_failing(self, allowed: Allowed, search: BoundSearch) -> tuple[Version | None, list[Diagnostic]]:
        """Return the newest version below the answer that `validate` or a gate refuses, with the errors."""
        features = self._later_features(allowed)
        for version in sorted([*allowed.obtainable, *allowed.others], reverse=True):
            if version == search.newest_failing and (failure := search.failures[version]):
                return version, self._trials.errors_of(failure)
            if version < search.oldest_passing and (lacking := self._lacking(features, version)):
                return version, lacking
        return None, []

    def _failing_on_newest(self, release: Version, failure: Failure) -> ModuleBounds:
        versions = [f"{self._root.tool.title} {release}"]
        for allowed in self._allowed()[:-1]:
            versions.append(f"{allowed.subject.name} {allowed.obtainable[-1]}")
        obstacle = f"{failure.outcome} on the newest versions too ({series(versions)})"
        return ModuleBounds(
            self._root, obstacle=obstacle, errors=self._trials.errors_of(failure) or [Diagnostic(failure.message)]
        )


def _choice_of(versions: dict[Subject, Version]) -> Combination:
    (release,) = (version for subject, version in versions.items() if isinstance(subject, ReleaseSubject))
    return Combination(release, {each.source: versions[each] for each in versions if isinstance(each, ProviderSubject)})


def _why_untried(allowed: Allowed, search: BoundSearch, failing: Version | None) -> str:
    """Say why the oldest version that might pass was not tried. It is empty if every such version was."""
    reasons = dict.fromkeys(allowed.others, allowed.why_not_others)
    reasons |= {version: failure.message for version, failure in search.skipped.items()}
    in_doubt = [each for each in reasons if each < search.oldest_passing and (failing is None or each > failing)]
    return reasons[min(in_doubt)] if in_doubt else ""


def _binding_place(places: Sequence[VersionPlace]) -> VersionPlace | None:
    """Return the constraint with the highest lower bound. Of equal ones, the module's own comes first."""
    bounding = [place for place in places if floor_of([place]) > ANY_VERSION]
    return max(bounding, key=lambda place: floor_of([place]), default=None)
