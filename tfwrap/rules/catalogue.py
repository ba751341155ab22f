"""The built-in rules, the language gates and the known releases, with a team's own rules added."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tfwrap.base import cache, stamps
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version
from tfwrap.base.world import World
from tfwrap.rules.packed import PackedRules, pack_rules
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
    rules: Collection[Rule]
    gates: Collection[Rule]
    last_patches: Mapping[str, Sequence[str]]
    problems: Sequence[str] = ()  # with the user's own rules, each of which is left out
    policy_problems: Sequence[str] = ()
    dependency_rules: Collection[Rule] = ()  # about providers and modules; `rules` has those about releases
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

    def affecting(self, tool: Tool, version: Version) -> Iterator[Rule]:
        """Yield the rules and then the gates that affect a release."""
        for rules in (self.rules, self.gates):
            candidates = rules.may_affect(tool, version) if isinstance(rules, PackedRules) else rules
            yield from (rule for rule in candidates if rule.affects(tool, version))

    def about(self, provider_types: Collection[str]) -> list[Rule]:
        """Return the rules about providers and modules, less built-in ones that are about other types of provider."""
        rules = self.dependency_rules
        return rules.named_for(provider_types) if isinstance(rules, PackedRules) else list(rules)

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
    """Parse the built-in TOML, and pack the rules of each sort."""
    import tomllib

    tables = {name.removesuffix("/rule.toml"): tomllib.loads(text.decode()) for name, text in texts.items()}
    last_patches = tables.pop("releases.toml")
    providers = tables.pop("providers.toml")
    gates = tables.pop("gates.toml")
    for table in (*tables.values(), *gates.values()):
        if gate := table.get("fix", {}).get("same_as"):
            table["fix"] = gates[gate]["fix"]
    dependency_rules = {name: table for name, table in tables.items() if rule_from(name, table).is_about_dependencies}
    rules = {name: table for name, table in tables.items() if name not in dependency_rules}
    return {
        "last_patches": last_patches,
        "providers": providers,
        "rules": pack_rules(rules, rule_from),
        "gates": pack_rules(gates, _gate),
        "dependency_rules": pack_rules(dependency_rules, rule_from),
    }


def _parsed_builtin(world: World) -> dict[str, Any]:
    """Return what `parse` gives, from a cache if possible: parsing takes longer than checking most projects."""
    packaged = os.path.join(BUILTIN, PARSED)
    if world.is_file(packaged) and (parsed := stamps.load(packaged)):
        return dict(parsed)
    texts = sources(world, BUILTIN)
    packers = [world.signature(os.path.join(_HERE, name)) for name in ("catalogue.py", "packed.py")]
    stamp = packers, stamps.digest(b"\0".join(name.encode() + text for name, text in texts.items()))
    cached_stamp, parsed = cache.get(world, "rules", BUILTIN) or (None, None)
    if cached_stamp != stamp:
        parsed = parse(texts)
        cache.put(world, "rules", BUILTIN, (stamp, parsed))
    return dict(parsed)


def load_catalogue(world: World, own_folders: Sequence[str] = (), policy_folders: Sequence[str] = ()) -> Catalogue:
    """Load the built-in rules, and add the user's and the policy. Each hides a built-in rule of the same name."""
    parsed = _parsed_builtin(world)
    rules = PackedRules(parsed["rules"], rule_from)
    gates = PackedRules(parsed["gates"], _gate)
    dependency_rules = PackedRules(parsed["dependency_rules"], rule_from)
    builtin = Catalogue(rules, gates, parsed["last_patches"], (), (), dependency_rules, parsed["providers"])
    if not own_folders and not policy_folders:
        return builtin
    from tfwrap.rules.own import read_own_rules

    policy = read_own_rules(world, policy_folders, Owner.POLICY, ())
    own = read_own_rules(world, own_folders, Owner.USER, {rule.id for rule in policy.rules})
    builtin_ids = {*rules.builtin_ids, *gates.builtin_ids, *dependency_rules.builtin_ids}
    problems = [f"{problem}; that rule is left out" for problem in own.problems]
    for rule in own.rules:
        if rule.id in builtin_ids:
            problems.append(f"there is already a rule named {rule.id}, so rename yours; it hides the catalogue's")
    added = {rule.id: rule for rule in (*policy.rules, *own.rules)}
    only_added = builtin.with_rules(list(added.values()))
    return builtin._replace(
        rules=rules.replacing(added, only_added.rules),
        gates=gates.replacing(added, ()),
        dependency_rules=dependency_rules.replacing(added, only_added.dependency_rules),
        problems=problems,
        policy_problems=policy.problems,
    )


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
