"""A rule, and what it reports."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from tfwrap.base.tools import TOOLS, Tool
from tfwrap.base.versions import Version, within
from tfwrap.base.world import World
from tfwrap.language.blocks import Argument, Block, Place
from tfwrap.language.syntax import Node
from tfwrap.rules.dependencies import Dependency

Table = Mapping[str, Any]


class Severity(StrEnum):
    NOTE = "note"
    WARNING = "warning"
    ERROR = "error"  # stops the command


SEVERITIES: tuple[str, ...] = tuple(Severity)  # the least first


class RuleKind(StrEnum):
    REGRESSION = "regression"
    INVALID = "invalid"  # the configuration is wrong, and the binary explains it badly
    RELEASE = "release"  # a fact about a version, whatever the configuration
    CHANGE = "change"  # harmless on either side, but alters a plan when it is crossed
    DEPRECATION = "deprecation"
    REMOVAL = "removal"  # a provider's later versions refuse a form that its earlier ones accept
    GATE = "gate"  # a row of gates.toml
    PROJECT = "project"  # what tfwrap itself notices


class Harm(StrEnum):
    FAILS = "fails"
    SILENT = "silent"


class Owner(StrEnum):
    CATALOGUE = "catalogue"
    USER = "user"  # from the setting `rules`
    POLICY = "policy"  # from the setting `policy`: nothing waives it


_EVERYDAY_COMMANDS = {"init", "validate", "plan", "apply"}


class Rule(NamedTuple):
    """The fields of rule.toml, which docs/reference/writing-rules.md describes."""

    id: str
    title: str
    severity: str
    affected: Table
    kind: str = RuleKind.REGRESSION
    harm: str = Harm.FAILS
    flaky: bool = False
    rare: bool = False
    until_init: bool = False
    commands: Sequence[str] = ()
    warns: Sequence[str] = ()
    explanation: str = ""
    workaround: str = ""
    upstream: Sequence[str] = ()
    symptom: str = ""
    evidence: str = ""
    basis: str = ""
    trigger: Sequence[Table] = ()
    fixture: Table = {}
    fix: Table = {}
    # These two are not fields of the file.
    owner: Owner = Owner.CATALOGUE
    unknown_keys: Sequence[str] = ()  # that the file has; the engine reports such a rule and skips it

    @property
    def only_when_crossed(self) -> bool:
        """Whether it is harmless on either side of a release, so that only an upgrade reports it."""
        return self.kind in (RuleKind.CHANGE, RuleKind.DEPRECATION)

    @property
    def is_everyday(self) -> bool:
        """Whether it harms an everyday command. A fault in `test` or `console` is no reason to change release."""
        return not self.commands or not _EVERYDAY_COMMANDS.isdisjoint(self.commands)

    @property
    def providers(self) -> Mapping[str, Sequence[str]]:
        """The affected versions of each provider, by its source as the rule writes it."""
        return dict(self.affected.get("providers", {}))

    @property
    def modules(self) -> Mapping[str, Sequence[str]]:
        return dict(self.affected.get("modules", {}))

    @property
    def is_about_dependencies(self) -> bool:
        return "providers" in self.affected or "modules" in self.affected

    @property
    def names_releases(self) -> bool:
        return any(tool.name in self.affected for tool in TOOLS)

    def concerns(self, command: str) -> bool:
        return not self.commands or command in self.commands or command in self.warns

    def holds_on(self, tool: Tool, version: Version) -> bool:
        """True if the rule counts under this release. One about dependencies that names no release always does."""
        return not self.names_releases or self.affects(tool, version)

    def affects(self, tool: Tool, version: Version) -> bool:
        in_range = within(version, self.affected.get(tool.name, ()))
        if self.kind == RuleKind.GATE:  # its ranges are the releases that have the feature
            return not in_range and version.line >= (0, 12)
        return in_range


_FILE_KEYS = set(Rule._fields) - {"id", "owner", "unknown_keys"}


def rule_from(rule_id: str, table: Table) -> Rule:
    """Build a rule from the content of a rule.toml, noting the keys that are not known."""
    unknown = table.keys() - _FILE_KEYS
    if unknown:
        table = {key: value for key, value in table.items() if key not in unknown}
    return Rule(rule_id, **table, unknown_keys=sorted(unknown))


class Read(NamedTuple):
    """The attribute that a hit reads."""

    resource: Block
    attribute: str
    is_ignored: bool  # it is an entry of `ignore_changes`, so its value is not used


class Hit(NamedTuple):
    """A place where a trigger matches."""

    place: Place | None = None
    block: Block | None = None  # where a waiver may stand
    severity: str = Severity.ERROR  # at most
    detail: str = ""
    related: tuple[tuple[Place, str], ...] = ()
    workaround: str = ""  # in place of the rule's
    since: tuple[int, int] = (0, 0)  # the first release line on which it counts
    argument: Argument | None = None  # the one that matched
    node: Node | None = None  # the part of its expression that matched, as written there
    quoted: Node | None = None  # the literal that the finding is about, which is the only one that an excerpt shows
    read: Read | None = None  # for the trigger key `reads`

    def at_most(self, severity: str) -> "Hit":
        return self._replace(severity=lowest(self.severity, severity))


def argument_hit(argument: Argument, severity: str = Severity.ERROR, detail: str = "") -> Hit:
    """A hit on a whole argument."""
    return Hit(argument.place, argument.block, severity, detail, argument=argument, node=argument.expression)


def node_hit(argument: Argument, node: Node, severity: str = Severity.ERROR, detail: str = "") -> Hit:
    """A hit on one part of an argument's expression."""
    place = Place(argument.block.file, node.at)
    return Hit(place, argument.block, severity, detail, argument=argument, node=node)


class Finding(NamedTuple):
    rule: Rule
    severity: str
    message: str
    hit: Hit
    dependency: Dependency | None = None  # the provider or module that has the fault, if the release does not

    def cited(self, world: World) -> str:
        return f"{self.rule.id} ({self.hit.place.shown(world)})" if self.hit.place else self.rule.id


def lowest(*severities: str) -> str:
    return min(severities, key=SEVERITIES.index)


def listed(value: Any) -> Sequence[Any]:
    """Return the value as a list. Wherever a trigger takes a list, it also takes a single item."""
    return value if isinstance(value, list | tuple) else [value]
