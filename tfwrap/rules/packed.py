"""Rules that stay packed until they are asked for. Most spare any one release, so a call does not need them."""

import marshal
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from tfwrap.base.tools import TOOLS, Tool
from tfwrap.base.versions import Version, parse_constraint, within
from tfwrap.rules.rule import Rule, RuleKind, Table

Build = Callable[[str, Table], Rule]
# As written; the last line that they name; and whether they hold the later lines of its major release.
Ranges = tuple[tuple[str, ...], tuple[int, int], bool]
Index = dict[tuple[bool, Ranges], list[str]]  # ids, by whether they are gates and by their ranges
Pack = tuple[dict[str, bytes], dict[str, Index]]  # each rule's table, and each tool's index


def pack_rules(tables: Mapping[str, Table], build: Build) -> Pack:
    indexes: dict[str, Index] = {tool.name: {} for tool in TOOLS}
    for rule_id, table in tables.items():
        rule = build(rule_id, table)
        for tool, index in indexes.items():
            ranges = _summed_up(tuple(rule.affected.get(tool, ())))
            index.setdefault((rule.kind == RuleKind.GATE, ranges), []).append(rule_id)
    return {rule_id: marshal.dumps(dict(table)) for rule_id, table in tables.items()}, indexes


def _summed_up(written: tuple[str, ...]) -> Ranges:
    named = [version for each in filter(None, map(parse_constraint, written)) for version in each.mentioned]
    major, minor = max([(1, 0), *(version.line for version in named)])
    return written, (major, minor), within(Version(major, minor + 1, 0), written)


def _is_within(version: Version, ranges: Ranges) -> bool:
    """Most ranges name only older lines than a project runs, and then need no parsing."""
    written, (major, last_minor), has_later_lines = ranges
    if version.major == major and version.minor > last_minor:
        return has_later_lines
    return within(version, written)


class PackedRules:
    """The built-in rules of a pack, and then some that were added."""

    def __init__(self, pack: Pack, build: Build, added: Collection[Rule] = ()) -> None:
        self._tables, self._indexes = pack
        self._build = build
        self._added = added
        self._unpacked: dict[str, Rule] = {}

    def __len__(self) -> int:
        return len(self._tables) + len(self._added)

    def __contains__(self, rule: object) -> bool:
        return rule in list(self)

    def __iter__(self) -> Iterator[Rule]:
        yield from map(self._rule, self._tables)
        yield from self._added

    @property
    def builtin_ids(self) -> Iterable[str]:
        return self._tables.keys()

    def replacing(self, hidden: Iterable[str], added: Collection[Rule]) -> "PackedRules":
        """Return these rules without those that have the hidden ids, and with the added ones at the end."""
        tables = dict(self._tables)
        for rule_id in hidden:
            tables.pop(rule_id, None)
        return PackedRules((tables, self._indexes), self._build, added)

    def may_affect(self, tool: Tool, version: Version) -> list[Rule]:
        """Return the rules in order, less the packed ones whose ranges show that they spare this release."""
        wanted = set()
        for (are_gates, ranges), ids in self._indexes[tool.name].items():
            if _is_within(version, ranges) != are_gates:  # a gate's ranges are the releases that have the feature
                wanted.update(ids)
        return [*(self._rule(rule_id) for rule_id in self._tables if rule_id in wanted), *self._added]

    def named_for(self, provider_types: Collection[str]) -> list[Rule]:
        """Return the added rules, and the packed ones about these providers, whose ids start with their types."""
        prefixes = tuple(f"{name}-" for name in provider_types)
        return [*(self._rule(rule_id) for rule_id in self._tables if rule_id.startswith(prefixes)), *self._added]

    def _rule(self, rule_id: str) -> Rule:
        if rule_id not in self._unpacked:
            self._unpacked[rule_id] = self._build(rule_id, marshal.loads(self._tables[rule_id]))
        return self._unpacked[rule_id]
