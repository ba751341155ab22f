"""Findings for a release. Triggers do not depend on the release, so asking about many costs little more."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property

from tfwrap.base.versions import Version
from tfwrap.facts.state import State
from tfwrap.language.blocks import Place
from tfwrap.language.folder import Problem
from tfwrap.language.syntax import MAX_DEPTH
from tfwrap.rules.catalogue import STAGES, Catalogue
from tfwrap.rules.context import Context
from tfwrap.rules.rule import SEVERITIES, Finding, Hit, Owner, Rule, lowest
from tfwrap.rules.triggers import COMMAND_KEYS, Triggers
from tfwrap.rules.waivers import waiving_comment

_NARROWING = ("target", "target-file", "exclude", "exclude-file")
REQUIRED_VERSION = Rule(
    id="required-version",
    title="required_version rules out this release",
    severity="error",
    affected={},
    kind="project",
    commands=(*STAGES["load"], "console", "graph", "test", "query", "modules", "taint"),
    explanation='The command fails with "Unsupported Terraform Core version".',
    workaround="Change the pin or the constraint so that they agree.",
)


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
        self._triggers = Triggers(context)
        self._nearest: dict[tuple[Version, str], list[Version]] = {}
        self._judged_by_state: set[str] = set()
        self._hits: dict[str, list[Hit]] = {}
        self._findings: dict[tuple[Version, bool], list[Finding]] = {}

    def use_state(self, read_state: Callable[[], State]) -> None:
        """From now on, rules may read the state this way. What was judged without it is judged again."""
        if self.context.read_state == read_state:
            return
        self.context.use_state(read_state)
        for rule_id in self._judged_by_state:
            self._hits.pop(rule_id, None)
        if self._judged_by_state:
            self._findings.clear()
            self._nearest.clear()

    def findings(self, version: Version, *, notes: bool = False) -> list[Finding]:
        """Errors first. Without `notes`, the only notes are facts about the release, which cost nothing to find."""
        if (version, notes) not in self._findings:
            found = [
                finding
                for rule in (*self.catalogue.rules, *self.catalogue.gates)
                if (notes or rule.severity != "note" or rule.kind == "release") and rule.affects(self.tool, version)
                if not rule.only_when_crossed
                for finding in self.findings_of(rule, version)
            ]
            found += self._unmet_requirements(version)
            self._findings[version, notes] = sorted(found, key=lambda finding: -SEVERITIES.index(finding.severity))
        return self._findings[version, notes]

    def crossed(self, old: Version, new: Version) -> list[Finding]:
        """The deliberate changes and the deprecations that a move from one release to the other meets here."""
        found: list[Finding] = []
        for rule in self.catalogue.rules:
            had, has = rule.affects(self.tool, old), rule.affects(self.tool, new)
            if (rule.kind == "change" and had != has) or (rule.kind == "deprecation" and has and not had):
                found += self.findings_of(rule, new)
        return found

    def findings_of(self, rule: Rule, version: Version) -> Iterator[Finding]:
        if (rule.id in self.ignored and rule.owner is not Owner.POLICY) or not self._applies(rule):
            return
        if hits := [hit for hit in self.hits(rule) if version.line >= hit.since]:
            ceiling, message = lowest(rule.severity, self._ceiling(rule, version)), self._message(rule, version)
            yield from (Finding(rule, lowest(ceiling, hit.severity), message, hit) for hit in hits)

    def hits(self, rule: Rule) -> list[Hit]:
        if rule.id not in self._hits:
            found: dict[object, Hit] = {} if rule.trigger else {None: Hit()}
            validated = not rule.commands or "validate" in rule.commands
            state_questions = self.context.state_questions
            try:
                for trigger in rule.trigger:
                    for hit in self._triggers.hits(trigger, validated=validated):
                        earlier = found.setdefault(hit.place, hit)
                        if lowest(earlier.severity, hit.severity) != hit.severity:
                            found[hit.place] = hit
                self._hits[rule.id] = [hit for hit in found.values() if not self._is_waived(rule, hit)]
            except Exception as error:  # a fault in a rule must not stand in a command's way
                self.failures[rule.id] = error
                self._hits[rule.id] = []
            if self.context.state_questions > state_questions:
                self._judged_by_state.add(rule.id)
        return self._hits[rule.id]

    def _is_waived(self, rule: Rule, hit: Hit) -> bool:
        if rule.owner is Owner.POLICY or not self.heed_comments:
            return False
        return waiving_comment(rule.id, hit, self.context.config) is not None

    def unchecked(self, *, limits_only: bool = False) -> list[tuple[Place | None, str]]:
        """What the findings so far could not take into account."""
        config, shown = self.context.config, self.context.world.shown
        problems = [problem for problem in config.problems if problem.limit or not limits_only]
        problems += [
            Problem(Place(file, 0), f"has an expression nested more than {MAX_DEPTH} deep", True)
            for folder in config.folders
            for file in folder.files
            if file.too_deep
        ]
        found: list[tuple[Place | None, str]] = [(at, f"{shown(at.file.path)} {reason}") for at, reason, _ in problems]
        return found + [
            (None, f"the rule {name} raised {type(error).__name__}") for name, error in self.failures.items()
        ]

    def errors(self, version: Version) -> list[Finding]:
        return [finding for finding in self.findings(version) if finding.severity == "error"]

    def breaks(self, version: Version) -> list[Finding]:
        """The errors in everyday commands that another release could avoid."""
        return [
            f
            for f in self.errors(version)
            if _everyday(f.rule) and f.rule is not REQUIRED_VERSION and not self._everywhere(f.rule)
        ]

    def doubts(self, version: Version) -> list[Finding]:
        """The lesser findings, and the facts about the release, that the newest release is free of."""
        lesser = (f for f in self.findings(version) if f.severity != "error" or not _everyday(f.rule))
        return [finding for finding in lesser if not self._unfixed(finding.rule)]

    def nearest_clean(self, version: Version, rule: Rule) -> list[Version]:
        """The closest later and earlier releases that are free of this rule, and of any error they could avoid."""
        if (version, rule.id) not in self._nearest:
            self._nearest[version, rule.id] = [] if self._everywhere(rule) else self._search_near(version, rule)
        return self._nearest[version, rule.id]

    def _search_near(self, version: Version, rule: Rule) -> list[Version]:
        # A release that only suits this one command is no recommendation.
        engines = [self, *([self._for_any_command] if self.context.invocation else [])]
        later = [release for release in reversed(self._releases) if release.core > version.core]
        earlier = [
            release for release in self._releases if release.core < version.core and release.major >= version.major
        ]
        requirements = self.context.config.requirements
        # A required_version that allows no clean release is the pin, and is what would be changed.
        for binding in (requirements, []) if rule is not REQUIRED_VERSION else (requirements,):
            sides = [
                (r for r in side if all(each.allows(r) for each in binding) and not rule.affects(self.tool, r))
                for side in (later, earlier)
            ]
            nearest = [
                next((release for release in side if not any(e.breaks(release) for e in engines)), None)
                for side in sides
            ]
            if any(nearest):
                return [release for release in nearest if release]
        return []

    @cached_property
    def _releases(self) -> list[Version]:
        return self.catalogue.releases(self.tool)

    @cached_property
    def _for_any_command(self) -> "Engine":
        return Engine(
            self.catalogue,
            Context(self.context.config, self.context.world, values_known=self.context.values_known),
            self.ignored,
        )

    def _unmet_requirements(self, version: Version) -> Iterator[Finding]:
        if REQUIRED_VERSION.id not in self.ignored and self._applies(REQUIRED_VERSION):
            for requirement in self.context.config.requirements:
                if not requirement.allows(version):
                    message = f'required_version "{requirement.constraint.text}" rules out {self.tool.title} {version}'
                    yield Finding(REQUIRED_VERSION, "error", message, Hit(requirement.place))

    def _unfixed(self, rule: Rule) -> bool:
        return rule.affects(self.tool, self._releases[0]) and rule.kind != "release"

    def _everywhere(self, rule: Rule) -> bool:
        never_had = rule.kind == "gate" and not rule.affected[self.tool.name]
        return never_had or (rule.kind == "invalid" and self._unfixed(rule))

    def _applies(self, rule: Rule) -> bool:
        invocation = self.context.invocation
        if invocation is None or not rule.commands:
            return True
        if self.context.plan and rule.harm == "fails" and rule.owner is not Owner.POLICY and "plan" in rule.commands:
            return False
        return invocation.operation in rule.commands

    def _ceiling(self, rule: Rule, version: Version) -> str:
        """An error is only a warning where the faulty part may not be run here."""
        if rule.owner is Owner.POLICY:
            return "error"
        invocation = self.context.invocation
        loads = "validate" in rule.commands and rule.commands != STAGES["backend"]
        if invocation and invocation.subcommand == "init" and version.line < (0, 13) and loads:
            return "warning"  # before 0.13, `init` reads the configuration leniently
        if rule.kind == "gate" and rule.commands == STAGES["test"] and version.line < (1, 6):
            return "warning"  # an earlier `test` pays no heed to test files
        if not rule.commands or "init" in rule.commands or any(COMMAND_KEYS & each.keys() for each in rule.trigger):
            return "error"
        if self.context.evaluator.runs_remotely and not (invocation and invocation.subcommand == "validate"):
            return "warning"
        narrowed = invocation and any(flag.name in _NARROWING for flag in invocation.flags)
        return "warning" if narrowed and rule.trigger and "validate" not in rule.commands else "error"

    def _message(self, rule: Rule, version: Version) -> str:
        if rule.kind != "gate":
            return rule.title
        title = self.tool.title
        having = [r for r in self._releases if not rule.affects(self.tool, r) and r.line >= (0, 12)]
        if later := [release for release in having if release.core > version.core]:
            return f"{rule.title} needs {title} {short(later[-1])} or later; this is {version}"
        if having:
            return f"{rule.title} was removed after {title} {having[0]}; this is {version}"
        return f"{title} does not have {rule.title}"


def _everyday(rule: Rule) -> bool:
    """A fault in `test` or `console` is no reason to move a project off the release that it applies with."""
    return not rule.commands or not {"init", "validate", "plan", "apply"}.isdisjoint(rule.commands)


def short(version: Version) -> str:
    return str(version).removesuffix(".0")
