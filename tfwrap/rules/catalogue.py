"""The built-in rules, the language gates and the known releases, with a team's own rules added."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tfwrap.base import cache, stamps
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version
from tfwrap.base.world import World
from tfwrap.rules.rule import Owner, Rule, Table, rule_from

_HERE = os.path.dirname(__file__)
_PACKAGED = os.path.join(_HERE, "builtin")
BUILTIN = _PACKAGED if os.path.isdir(_PACKAGED) else os.path.join(os.path.dirname(os.path.dirname(_HERE)), "rules")
PARSED = "parsed.bin"  # in a wheel: the TOML beside it, as parsed when the wheel was built
_EVALUATING = ("plan", "apply", "destroy", "plan-destroy", "refresh")
STAGES = {
    "load": ("init", "validate", *_EVALUATING, "import"),
    "init": ("init",),
    "backend": ("init", "validate", *_EVALUATING),
    "validate": ("validate", *_EVALUATING),
    "plan": ("plan", "apply"),
    "test": ("test",),
    "command": (),
}
_GATE_KEYS = {"feature", "severity", "terraform", "opentofu", "stage", "instead", "symptom", "trigger", "fix"}


class Catalogue(NamedTuple):
    rules: Sequence[Rule]
    gates: Sequence[Rule]
    last_patches: Mapping[str, Sequence[str]]
    problems: Sequence[str] = ()  # with the user's own rules, each of which is left out
    policy_problems: Sequence[str] = ()
    dependency_rules: Sequence[Rule] = ()  # about providers and modules; `rules` has those about releases
    providers: Mapping[str, Sequence[str]] = {}  # by source: the last patch of each line that was weighed

    @property
    def all_rules(self) -> list[Rule]:
        return [*self.rules, *self.dependency_rules]

    def with_rules(self, rules: Sequence[Rule]) -> "Catalogue":
        """Return the catalogue with these in place of all its rules."""
        return self._replace(
            rules=[rule for rule in rules if not rule.is_about_dependencies],
            dependency_rules=[rule for rule in rules if rule.is_about_dependencies],
        )

    def releases(self, tool: Tool) -> list[Version]:
        """Every stable release that the catalogue was weighed against, newest first."""
        return _every_patch(self.last_patches[tool.name])

    def versions_of(self, provider: str) -> list[Version]:
        """Every version of a provider that the catalogue was weighed against, newest first."""
        return _every_patch(self.providers.get(provider, ()))


def _every_patch(last_patches: Sequence[str]) -> list[Version]:
    versions = []
    for last in last_patches:
        major, minor, last_patch = map(int, last.split("."))
        versions += [Version(major, minor, patch) for patch in range(last_patch + 1)]
    return versions[::-1]


def sources(world: World, folder: str) -> dict[str, bytes]:
    names = [f"{name}/rule.toml" for name in world.names(folder)] + ["gates.toml", "releases.toml", "providers.toml"]
    found = {}
    for name in names:
        source = world.read(os.path.join(folder, name))
        if source is not None:
            found[name] = source
    return found


def parse(texts: dict[str, bytes]) -> dict[str, Any]:
    import tomllib

    return {name: tomllib.loads(text.decode()) for name, text in texts.items()}


def _builtin_tables(world: World) -> dict[str, Any]:
    """Return the built-in TOML, from a cache if possible: parsing it takes longer than checking most projects."""
    packaged = os.path.join(BUILTIN, PARSED)
    if world.is_file(packaged) and (tables := stamps.load(packaged)):
        return dict(tables)
    texts = sources(world, BUILTIN)
    stamp = stamps.digest(b"\0".join(name.encode() + text for name, text in texts.items()))
    cached_stamp, tables = cache.get(world, "rules", BUILTIN) or (None, None)
    if cached_stamp != stamp:
        tables = parse(texts)
        cache.put(world, "rules", BUILTIN, (stamp, tables))
    return dict(tables)


def load_catalogue(world: World, own_folders: Sequence[str] = (), policy_folders: Sequence[str] = ()) -> Catalogue:
    tables = _builtin_tables(world)
    last_patches = tables.pop("releases.toml")
    providers = tables.pop("providers.toml")
    gate_tables = tables.pop("gates.toml")
    for table in (*tables.values(), *gate_tables.values()):
        if gate := table.get("fix", {}).get("same_as"):
            table["fix"] = gate_tables[gate]["fix"]
    gates = [_gate(name, table) for name, table in gate_tables.items()]
    rules = [rule_from(name.removesuffix("/rule.toml"), table) for name, table in tables.items()]
    builtin = Catalogue([], gates, last_patches, providers=providers).with_rules(rules)
    if own_folders or policy_folders:
        return _with_own_rules(world, builtin, own_folders, policy_folders)
    return builtin


def _with_own_rules(
    world: World, builtin: Catalogue, own_folders: Sequence[str], policy_folders: Sequence[str]
) -> Catalogue:
    """Add the user's rules and the policy. Each hides a built-in rule of the same name."""
    from tfwrap.rules.own import read_own_rules

    policy = read_own_rules(world, policy_folders, Owner.POLICY, ())
    own = read_own_rules(world, own_folders, Owner.USER, {rule.id for rule in policy.rules})
    builtin_names = {rule.id for rule in (*builtin.all_rules, *builtin.gates)}
    problems = [f"{problem}; that rule is left out" for problem in own.problems]
    for rule in own.rules:
        if rule.id in builtin_names:
            problems.append(f"there is already a rule named {rule.id}, so rename yours; it hides the catalogue's")
    added = {rule.id: rule for rule in (*policy.rules, *own.rules)}
    rules = [rule for rule in builtin.all_rules if rule.id not in added]
    gates = [gate for gate in builtin.gates if gate.id not in added]
    whole = builtin._replace(gates=gates, problems=problems, policy_problems=policy.problems)
    return whole.with_rules([*rules, *added.values()])


def _gate(name: str, table: Table) -> Rule:
    return Rule(
        id=name,
        title=table["feature"],
        severity=table.get("severity", "error"),
        affected={"terraform": table["terraform"], "opentofu": table["opentofu"]},
        kind="gate",
        commands=STAGES[table["stage"]],
        workaround=table.get("instead", ""),
        trigger=table["trigger"],
        fix=table.get("fix", {}),
        unknown_keys=sorted(table.keys() - _GATE_KEYS),
        symptom=table.get("symptom", ""),
    )
