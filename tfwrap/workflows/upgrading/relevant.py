"""Leaving out the rules that cannot matter, so that a hundred candidates are as quick to judge as one."""

from collections.abc import Iterable

from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version
from tfwrap.rules.catalogue import Catalogue
from tfwrap.rules.engine import Engine
from tfwrap.rules.rule import Rule, RuleKind


class RelevantRules:
    """Roots that have the same candidates share the answer."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, Tool, frozenset[Version]], tuple[Catalogue, Catalogue]] = {}

    def of(self, catalogue: Catalogue, tool: Tool, versions: frozenset[Version]) -> Catalogue:
        key = id(catalogue), tool, versions
        if key not in self._known:
            rules = _affecting(catalogue.rules, tool, versions)
            gates = _affecting(catalogue.gates, tool, versions)
            # Keeping the whole catalogue keeps its id from being used again.
            self._known[key] = catalogue, catalogue._replace(rules=rules, gates=gates)
        _, relevant = self._known[key]
        return relevant


def _affecting(rules: Iterable[Rule], tool: Tool, versions: frozenset[Version]) -> list[Rule]:
    kept = []
    for rule in rules:
        # A change also counts when only the other tool has it.
        if rule.kind == RuleKind.CHANGE or any(rule.affects(tool, version) for version in versions):
            kept.append(rule)
    return kept


def narrowed(engine: Engine) -> Engine:
    """The engine, with only the rules that match its configuration."""
    whole = engine.catalogue
    engine.catalogue = whole._replace(
        rules=[rule for rule in whole.rules if engine.hits(rule)],
        gates=[gate for gate in whole.gates if engine.hits(gate)],
    )
    return engine
