"""Findings for a release. Triggers do not depend on the release, so asking about many costs little more."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from tfwrap.base import debug
from tfwrap.base.files import is_under
from tfwrap.base.versions import Version, parse_constraint
from tfwrap.language.blocks import Place
from tfwrap.language.folder import Requirement
from tfwrap.language.syntax import FunctionCall
from tfwrap.language.tree import data_folder
from tfwrap.rules.catalogue import STAGES, Catalogue
from tfwrap.rules.context import Context
from tfwrap.rules.dependencies import Versions, versions_to_run
from tfwrap.rules.dependency_rules import DependencyRules
from tfwrap.rules.keys import COMMAND_KEYS, block_patterns, unknown_keys
from tfwrap.rules.reach import is_passed_over, is_unused_connection
from tfwrap.rules.rule import SEVERITIES, Finding, Harm, Hit, Owner, Rule, RuleKind, Severity, Table, lowest
from tfwrap.rules.triggers import Triggers

if TYPE_CHECKING:
    from tfwrap.facts.state import State

_NEW_LANGUAGE = (0, 12)
REQUIRED_VERSION = Rule(
    id="required-version",
    title="required_version rules out this release",
    severity=Severity.ERROR,
    affected={},
    kind=RuleKind.PROJECT,
    commands=(*STAGES["load"], "console", "graph", "test", "query", "modules", "taint"),
    explanation='The command fails with "Unsupported Terraform Core version".',
    workaround="Change the pin or the constraint so that they agree.",
)


class Unchecked(NamedTuple):
    place: Place | None
    reason: str


class Engine:
    def __init__(
        self, catalogue: Catalogue, context: Context, ignored: Collection[str] = (), *, heed_comments: bool = True
    ) -> None:
        self.catalogue = catalogue
        self.context = context
        self.tool = context.config.tool
        self.ignored = ignored
        self.heed_comments = heed_comments
        self.failures: dict[str, Exception] = {}  # the rules that raised, and so were left out
        self._unknown_keys: dict[str, str] = {}  # by rule; these were left out too
        self._operation = context.invocation.operation if context.invocation else None
        self._triggers = Triggers(context)
        self._judged_by_state: set[str] = set()
        self._hits: dict[str, list[Hit]] = {}
        self._findings: dict[tuple[Version, bool], list[Finding]] = {}
        self._nearest: dict[tuple[Version, str], list[Version]] = {}

    def use_state(self, read_state: "Callable[[], State]") -> None:
        """From now on, rules may read the state this way. What was judged without it is judged again."""
        if self.context.read_state == read_state:
            return
        self.context.use_state(read_state)
        for rule_id in self._judged_by_state:
            self._hits.pop(rule_id, None)
        if self._judged_by_state:
            self._findings.clear()
            self._nearest.clear()
            vars(self).pop("dependencies", None)

    def findings(self, version: Version, *, notes: bool = False) -> list[Finding]:
        """Return the findings, errors first. Without `notes`, the only notes are the free ones about the release.

        Without `notes`, the only notes are facts about a version, which cost nothing to find.
        """
        found = self._release_findings(version, notes) + self.dependency_findings(version, notes=notes)
        return sorted(found, key=_rank, reverse=True)

    def dependency_findings(
        self, release: Version, moves: Versions | None = None, *, notes: bool = False
    ) -> list[Finding]:
        """Return what the rules find in the providers and modules, errors first.

        `moves` are versions to judge in place of those that would run. The configuration stays as it is.
        """
        judged = self.dependencies.moved(moves) if moves else self.dependencies
        if not judged.versions.providers and not judged.versions.modules:
            return []
        rules = [rule for rule in judged.rules if _is_wanted(rule, notes) and self._applies(rule)]
        found = [finding for rule in rules for finding in judged.findings(rule, release)]
        if notes:
            found += [finding for rule in rules for finding in judged.early_findings(rule, release)]
        return sorted(found, key=_rank, reverse=True)

    @cached_property
    def dependencies(self) -> DependencyRules:
        """The providers and modules at the versions that will run."""
        return DependencyRules(self, versions_to_run(self.context))

    def _release_findings(self, version: Version, notes: bool = False) -> list[Finding]:
        if (version, notes) not in self._findings:
            found: list[Finding] = []
            for rule in self._rules_for(version, notes):
                found += self.findings_of(rule, version)
            found += self.unmet_requirements(version)
            found.sort(key=_rank, reverse=True)
            self._findings[version, notes] = found
        return self._findings[version, notes]

    def _rules_for(self, version: Version, notes: bool) -> Iterator[Rule]:
        for rule in self.catalogue.affecting(self.tool, version):
            if _is_wanted(rule, notes) and not rule.only_when_crossed and self._applies(rule):
                yield rule

    def crossed(self, old: Version, new: Version) -> list[Finding]:
        """The deliberate changes and the deprecations that a move from one release to the other meets here."""
        found: list[Finding] = []
        for rule in self.catalogue.rules:
            before = rule.affects(self.tool, old)
            after = rule.affects(self.tool, new)
            if before != after and (rule.kind == RuleKind.CHANGE or (rule.kind == RuleKind.DEPRECATION and after)):
                found += self.findings_of(rule, new)
        return found

    def heeds(self, rule: Rule) -> bool:
        """False for a rule that the settings waive."""
        return rule.id not in self.ignored or rule.owner is Owner.POLICY

    def findings_of(self, rule: Rule, version: Version, among: Iterable[Hit] | None = None) -> Iterator[Finding]:
        """Yield a finding for each of the rule's hits, or for each of `among`."""
        if not self.heeds(rule) or not self._applies(rule):
            return
        hits = [hit for hit in (self.hits(rule) if among is None else among) if version.line >= hit.since]
        if not hits:
            return
        ceiling = lowest(rule.severity, self._ceiling(rule, version))
        if rule.rare and rule.id in self._judged_by_state and self.context.state is None:
            if rule.severity == Severity.NOTE:
                return
            ceiling = Severity.NOTE
        message = self._gate_message(rule, version) if rule.kind == RuleKind.GATE else rule.title
        for hit in hits:
            reached = Severity.WARNING if self._is_passed_over(rule, hit, version) else Severity.ERROR
            yield Finding(rule, lowest(ceiling, hit.severity, reached), message, hit)

    def _is_passed_over(self, rule: Rule, hit: Hit, version: Version) -> bool:
        """True for a faulty call that this command does not evaluate, though `plan` does."""
        if self._operation is None or rule.owner is not Owner.CATALOGUE or hit.argument is None:
            return False
        if not isinstance(hit.node, FunctionCall) or "init" in rule.commands:
            return False
        return is_passed_over(hit.argument, self._operation, self.tool, version)

    def hits(self, rule: Rule) -> list[Hit]:
        if rule.id not in self._hits:
            state_questions = self.context.state_questions
            try:
                self._hits[rule.id] = self.unwaived(rule, self._matches(rule))
            except Exception as error:  # a fault in a rule must not stand in a command's way
                debug.fault(error)
                self.failures[rule.id] = error
                self._hits[rule.id] = []
            if self.context.state_questions > state_questions:
                self._judged_by_state.add(rule.id)
        return self._hits[rule.id]

    def _matches(self, rule: Rule) -> list[Hit]:
        """Return the most severe hit at each place."""
        for key in _unknown_keys_of(rule):
            self._unknown_keys[rule.id] = key  # it may narrow the rule, so the rest of the rule proves nothing
            return []
        if not rule.trigger:
            return [Hit()]
        validated = not rule.commands or "validate" in rule.commands
        found: dict[Place | None, Hit] = {}
        for trigger in rule.trigger:
            for hit in self._triggers.hits(trigger, validated=validated):
                if _may_pass_unnoticed(rule, trigger, hit):
                    hit = hit.at_most(Severity.WARNING)
                earlier = found.setdefault(hit.place, hit)
                if SEVERITIES.index(hit.severity) > SEVERITIES.index(earlier.severity):
                    found[hit.place] = hit
        return list(found.values())

    def unwaived(self, rule: Rule, hits: list[Hit]) -> list[Hit]:
        if not hits or rule.owner is Owner.POLICY or not self.heed_comments:
            return hits
        from tfwrap.rules.waivers import waiving_comment

        return [hit for hit in hits if waiving_comment(rule.id, hit, self.context.config) is None]

    def unchecked(self, *, limits_only: bool = False) -> list[Unchecked]:
        """What the findings so far could not take into account.

        With `limits_only`, leave out what may be a syntax error, which the binary reports better.
        """
        found = []
        for place, reason, is_limit in self.context.config.problems + self.context.config.unread_expressions():
            if is_limit or not limits_only:
                found.append(Unchecked(place, f"{self.context.world.shown(place.file.path)} {reason}"))
        for rule_id, key in self._unknown_keys.items():
            found.append(Unchecked(None, f"the rule {rule_id} has the key {key!r}, which this tfwrap does not know"))
        for rule_id, error in self.failures.items():
            found.append(Unchecked(None, f"the rule {rule_id} raised {type(error).__name__}"))
        return found

    def errors(self, version: Version) -> list[Finding]:
        return [finding for finding in self.findings(version) if finding.severity == Severity.ERROR]

    def breaks(self, version: Version) -> list[Finding]:
        """The errors in everyday commands that another release could avoid."""
        found = []
        for finding in self._release_findings(version):
            rule = finding.rule
            is_error = finding.severity == Severity.ERROR
            if is_error and rule.is_everyday and rule is not REQUIRED_VERSION and not self._is_unavoidable(rule):
                found.append(finding)
        return found

    def doubts(self, version: Version) -> list[Finding]:
        """The lesser findings, and the facts about the release, that the newest release is free of."""
        found = []
        for finding in self._release_findings(version):
            is_lesser = finding.severity != Severity.ERROR or not finding.rule.is_everyday
            if is_lesser and not self._is_unfixed(finding.rule):
                found.append(finding)
        return found

    def nearest_clean(self, version: Version, rule: Rule) -> list[Version]:
        """The closest later and earlier releases that are free of this rule, and of any error they could avoid."""
        if self._is_unavoidable(rule) or (rule.kind == RuleKind.PROJECT and rule is not REQUIRED_VERSION):
            return []
        if (version, rule.id) not in self._nearest:
            found = self._nearest_within(self.context.config.requirements, version, rule)
            if not found and rule is not REQUIRED_VERSION:
                # A required_version that allows no clean release is the pin, and is what would be changed.
                found = self._nearest_within(self._fetched_requirements, version, rule)
            self._nearest[version, rule.id] = found
        return self._nearest[version, rule.id]

    def _nearest_within(self, requirements: Sequence[Requirement], version: Version, rule: Rule) -> list[Version]:
        later = [release for release in reversed(self._releases) if release.core > version.core]
        earlier = [release for release in self._releases if (version.major, 0, 0) <= release.core < version.core]
        found = []
        for side in (later, earlier):
            for release in side:
                is_allowed = all(each.allows(release) for each in requirements)
                if is_allowed and self._could_take_over(release, version) and self._is_clean(release, rule):
                    found.append(release)
                    break
        return found

    @cached_property
    def _fetched_requirements(self) -> list[Requirement]:
        """Those of the modules that `init` fetched, which the project cannot edit."""
        config = self.context.config
        fetched = data_folder(self.context.world, config.root.folder.path)
        return [each for each in config.requirements if is_under(each.place.file.path, fetched)]

    def _could_take_over(self, release: Version, running: Version) -> bool:
        """True if a release has the language of the one that runs, and can use the state."""
        from tfwrap.facts.state_formats import Release, cannot_take_over, contents_of, line_to_apply_first

        if (release.line < _NEW_LANGUAGE) != (running.line < _NEW_LANGUAGE):
            return False
        config = self.context.config
        may_be_remote = config.root.folder.storage is not None or self.context.unit_folder is not None
        written_by = self._local_writer or (running if may_be_remote else None)
        if written_by is None:
            return True
        writer = Release(self.tool, written_by)
        if line_to_apply_first(writer, release):
            return False
        return cannot_take_over(Release(self.tool, release), writer, contents_of(config)) is None

    @cached_property
    def _local_writer(self) -> Version | None:
        from tfwrap.facts.state import local_state_path, state_writer

        context = self.context
        return state_writer(local_state_path(context.config, context.invocation, context.world), context.world)

    def _is_clean(self, release: Version, rule: Rule) -> bool:
        if rule.affects(self.tool, release) or self.breaks(release):
            return False
        # A release that only suits this one command is no recommendation.
        return self.context.invocation is None or not self._for_any_command.breaks(release)

    @cached_property
    def _releases(self) -> list[Version]:
        """The known releases, newest first."""
        return self.catalogue.releases(self.tool)

    @cached_property
    def _for_any_command(self) -> "Engine":
        return Engine(self.catalogue, self.context.for_any_command(), self.ignored)

    def unmet_requirements(self, version: Version) -> Iterator[Finding]:
        if REQUIRED_VERSION.id in self.ignored or not self._applies(REQUIRED_VERSION):
            return
        for requirement in self.context.config.requirements:
            if not requirement.allows(version):
                message = f'required_version "{requirement.constraint.text}" rules out {self.tool.title} {version}'
                hit = Hit(requirement.place, quoted=requirement.written)
                yield Finding(REQUIRED_VERSION, Severity.ERROR, message, hit)

    def _is_unfixed(self, rule: Rule) -> bool:
        newest = self._releases[0]
        return rule.kind != RuleKind.RELEASE and rule.affects(self.tool, newest)

    def _is_unavoidable(self, rule: Rule) -> bool:
        """Whether the configuration is simply wrong for this tool, so that no other release is the answer."""
        if rule.kind == RuleKind.GATE:
            return not rule.affected[self.tool.name]
        return rule.kind == RuleKind.INVALID and self._is_unfixed(rule)

    def _applies(self, rule: Rule) -> bool:
        if self._operation is None or not rule.commands:
            return True
        if self.context.plan and rule.harm == Harm.FAILS and rule.owner is not Owner.POLICY and "plan" in rule.commands:
            return False  # the plan exists, so it did not fail
        return rule.concerns(self._operation)

    def _ceiling(self, rule: Rule, version: Version) -> Severity:
        """Return the highest severity that a finding may have: a warning, where the faulty part may not be run here."""
        if self._operation in rule.warns:
            return Severity.WARNING
        if rule.owner is Owner.POLICY:
            return Severity.ERROR
        context = self.context
        shows_in_validate = "validate" in rule.commands
        if context.runs("init") and version.line < (0, 13) and shows_in_validate and rule.commands != STAGES["backend"]:
            return Severity.WARNING  # before 0.13, `init` reads the configuration leniently
        if rule.kind == RuleKind.GATE and rule.commands == STAGES["test"] and version.line < (1, 6):
            return Severity.WARNING  # an earlier `test` pays no heed to test files
        is_about_command = any(not COMMAND_KEYS.isdisjoint(trigger) for trigger in rule.trigger)
        if not rule.commands or "init" in rule.commands or is_about_command:
            return Severity.ERROR
        if context.evaluator.runs_remotely and not context.runs("validate"):
            return Severity.WARNING
        # From 1.1, every command validates the whole configuration first, whatever its targets.
        is_always_met = not rule.trigger or (shows_in_validate and version.line >= (1, 1))
        if not is_always_met and context.invocation and context.invocation.is_narrowed:
            return Severity.WARNING
        return Severity.ERROR

    def _gate_message(self, gate: Rule, version: Version) -> str:
        title = self.tool.title
        having = [each for each in self._releases if each.line >= (0, 12) and not gate.affects(self.tool, each)]
        later = [release for release in (*having, *self._range_starts(gate)) if release.core > version.core]
        if later:
            return f"{gate.title} needs {title} {short(min(later))} or later; this is {version}"
        if having:
            return f"{gate.title} was removed after {title} {having[0]}; this is {version}"
        return f"{title} does not have {gate.title}"

    def _range_starts(self, gate: Rule) -> Iterator[Version]:
        """Yield the releases that a gate names as having its feature, which may be newer than any in the catalogue."""
        for text in gate.affected[self.tool.name]:
            constraint = parse_constraint(text)
            for release in constraint.mentioned if constraint else ():
                if release.line >= (0, 12) and not gate.affects(self.tool, release):
                    yield release


def _is_wanted(rule: Rule, notes: bool) -> bool:
    return notes or rule.severity != Severity.NOTE or rule.kind == RuleKind.RELEASE


def _rank(finding: Finding) -> int:
    return SEVERITIES.index(finding.severity)


def _unknown_keys_of(rule: Rule) -> Iterable[str]:
    yield from rule.unknown_keys
    for trigger in rule.trigger:
        yield from unknown_keys(trigger)


def _may_pass_unnoticed(rule: Rule, trigger: Table, hit: Hit) -> bool:
    """Whether a feature that validation would refuse stands where validation does not look."""
    if rule.kind != RuleKind.GATE or rule.commands != STAGES["validate"] or hit.block is None:
        return False
    if hit.argument and is_unused_connection(hit.argument):
        return True
    # In a block that an override file touches, it does not look for unknown names.
    return not block_patterns(trigger) and (hit.block.file.is_override or bool(hit.block.top.overrides))


def short(version: Version) -> str:
    return str(version).removesuffix(".0")
