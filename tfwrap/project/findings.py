"""A finding with everything worked out that any format shows."""

from typing import TYPE_CHECKING, NamedTuple

from tfwrap.base.versions import Version
from tfwrap.base.world import World
from tfwrap.language.blocks import Place
from tfwrap.language.syntax import Span
from tfwrap.project.excerpts import excerpt, quotable
from tfwrap.rules.engine import Engine
from tfwrap.rules.rule import Finding, Harm, Owner, Rule, RuleKind, Severity

if TYPE_CHECKING:
    from tfwrap.rules.dependencies import Dependency


class Location(NamedTuple):
    file: str
    line: int
    column: int
    excerpt: str
    caret: int  # where in the excerpt the column is
    label: str


class Replacement(NamedTuple):
    """New text for a span. Lines and columns count from 1, and the end is just past the last character."""

    file: str
    line: int
    column: int
    end_line: int
    end_column: int
    text: str


class Suggestion(NamedTuple):
    """A fix that `tfwrap fix` would make."""

    title: str
    replacements: tuple[Replacement, ...]


class Culprit(NamedTuple):
    """The provider or module that has a fault."""

    kind: str  # "provider" or "module"
    source: str
    version: str
    origin: str  # what says that this version will run
    clean_versions: tuple[str, ...]  # the nearest later and earlier ones without the fault
    command: str  # that moves it

    def __str__(self) -> str:
        return f"{self.source} {self.version}"


class Reported(NamedTuple):
    rule: str
    severity: str
    message: str
    release: str  # such as "Terraform 1.2.0"
    location: Location | None = None
    related: tuple[Location, ...] = ()
    explanation: str = ""
    workaround: str = ""
    upstream: tuple[str, ...] = ()
    clean_releases: tuple[str, ...] = ()
    only_fails: bool = True  # rather than doing harm
    policy: bool = False  # so it cannot be waived
    fix: "Suggestion | None" = None
    waived_by: str = ""  # a variable, or a file and line
    culprit: Culprit | None = None  # where the fault is not the release's
    folded: bool = False  # a note that a healthy project may get, so it makes no annotation or alert
    is_routine: bool = False  # such a note, with nothing to change in the code, so only JSON has it
    until_init: bool = False  # the fault is in .terraform, and an `init` ends it


def locate(world: World, place: Place, label: str = "", shown: Span | None = None) -> Location:
    """Turn a place into a location with an excerpt. `shown` is the one literal that the excerpt may show."""
    if shown:
        world.repeatable = False  # the warm path stores what was said, and no literal may be stored
    text, caret = excerpt(place, shown)
    return Location(world.shown(place.file.path), place.line, place.column, text, caret, label)


def describe(engine: Engine, finding: Finding, version: Version) -> Reported:
    world, rule, hit = engine.context.world, finding.rule, finding.hit
    culprit = finding.dependency and _culprit(engine, finding.dependency, rule, version)
    is_note = finding.severity == Severity.NOTE and rule.owner is Owner.CATALOGUE
    return Reported(
        rule=rule.id,
        severity=finding.severity,
        message=f"{finding.message}: {hit.detail}" if hit.detail and not hit.place else finding.message,
        release=f"{engine.tool.title} {version}",
        location=hit.place and locate(world, hit.place, hit.detail, quotable(hit)),
        related=tuple(locate(world, place, label) for place, label in hit.related),
        explanation=rule.explanation,
        workaround=hit.workaround or rule.workaround,
        upstream=tuple(rule.upstream),
        clean_releases=() if culprit else tuple(map(str, engine.nearest_clean(version, rule))),
        only_fails=rule.harm == Harm.FAILS and rule.owner is Owner.CATALOGUE,
        policy=rule.owner is Owner.POLICY,
        culprit=culprit,
        folded=is_note,
        is_routine=is_note and not rule.fix and rule.kind != RuleKind.DEPRECATION,
        until_init=rule.until_init,
    )


def _culprit(engine: Engine, dependency: "Dependency", rule: Rule, release: Version) -> Culprit:
    import shlex

    clean = tuple(map(str, engine.dependencies.nearest_clean(dependency, rule, release)))
    command = ["tfwrap", "upgrade", f"--{dependency.kind}", dependency.name]
    if clean:
        command += ["--to", clean[0]]
    # A rehearsal compares with this version's plan, which holds the harm, or which the policy forbids.
    if rule.harm == Harm.SILENT or (rule.owner is Owner.POLICY and (not rule.commands or "plan" in rule.commands)):
        command.append("--no-rehearse")
    origin = "the installed module" if dependency.call else ".terraform.lock.hcl"
    if engine.context.plan:
        origin = "the saved plan"
    return Culprit(dependency.kind, dependency.source, str(dependency.version), origin, clean, shlex.join(command))
