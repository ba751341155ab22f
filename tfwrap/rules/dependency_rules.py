"""Judging a root's providers and modules by the rules that are about them."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from tfwrap.base.versions import Version, newest_first, parse_constraint
from tfwrap.language.blocks import Block
from tfwrap.language.folder import Folder
from tfwrap.language.tree import Call
from tfwrap.objects.provider_source import ProviderSource
from tfwrap.rules.dependencies import (
    Dependency,
    Versions,
    called_modules,
    known_providers,
    provider_named,
    unknown_providers,
)
from tfwrap.rules.rule import Finding, Hit, Rule, RuleKind, Severity

if TYPE_CHECKING:
    from tfwrap.rules.engine import Engine

_USE_A_PROVIDER = ("resource", "data", "ephemeral", "action")


class DependencyRules:
    """The catalogue's rules about providers and modules, applied to one set of versions."""

    def __init__(self, engine: "Engine", versions: Versions) -> None:
        self._engine = engine
        self._config = engine.context.config
        self.versions = versions
        self._nearest: dict[tuple[Dependency, str, Version], list[Version]] = {}

    def moved(self, moves: Versions) -> "DependencyRules":
        return DependencyRules(self._engine, self.versions.moved(moves))

    @cached_property
    def providers(self) -> list[Dependency]:
        return known_providers(self.versions)

    @cached_property
    def rules(self) -> list[Rule]:
        """The rules that may be about these providers and modules. The others stay packed."""
        return self._engine.catalogue.about({source.type for source in self.versions.providers})

    @cached_property
    def _modules(self) -> list[Dependency]:
        return called_modules(self._config, self.versions)

    def named_by(self, rule: Rule) -> list[Dependency]:
        """Return the locked providers and the called modules that a rule is about, whatever their versions."""
        types = {source.type for source in map(provider_named, rule.providers) if source}
        candidates = [each for each in self.providers if each.provider and each.provider.type in types]
        if rule.modules:
            candidates += self._modules
        return [dependency for dependency in candidates if dependency.ranges_in(rule)]

    def affected_by(self, rule: Rule) -> list[Dependency]:
        return [dependency for dependency in self.named_by(rule) if dependency.has_fault(rule)]

    def without_version(self, rule: Rule) -> list[Dependency]:
        """Return what a rule is about and this root uses, at a version that is not known."""
        candidates = self._unknown_providers + self._modules if rule.modules else self._unknown_providers
        return [each for each in candidates if each.version is None and each.ranges_in(rule)]

    @cached_property
    def _unknown_providers(self) -> list[Dependency]:
        return unknown_providers(self._config, self.versions)

    def findings(self, rule: Rule, release: Version) -> Iterator[Finding]:
        """A rule's triggers are tried only if some version has its fault, so a healthy root's state is not read."""
        if not self.providers and not rule.modules:
            return
        for dependency in self.affected_by(rule):
            if not rule.holds_on(self._engine.tool, release) or self._would_slow_every_plan(rule, dependency):
                continue
            for finding in self._engine.findings_of(rule, release, self.hits(rule, dependency)):
                yield finding._replace(dependency=dependency)

    def early_findings(self, rule: Rule, release: Version) -> Iterator[Finding]:
        """Yield a note for each form that a later version removes, if this version takes the new form already."""
        if rule.kind != RuleKind.REMOVAL or "providers" not in rule.fix:
            return
        for dependency in self.named_by(rule):
            if dependency.has_fault(rule) or not dependency.accepts_fix(rule):
                continue
            if rule.holds_on(self._engine.tool, release):
                for finding in self._engine.findings_of(rule, release, self.hits(rule, dependency)):
                    yield finding._replace(severity=Severity.NOTE, dependency=dependency)

    def _would_slow_every_plan(self, rule: Rule, dependency: Dependency) -> bool:
        """True for a rare fault that the newest version has too, where `plan` would have to fetch the state for it."""
        storage = self._config.root.folder.storage
        if not rule.rare or not self._engine.context.runs("plan") or storage is None or storage.name == "local":
            return False
        newest = self._engine.catalogue.versions_of(dependency.source)[:1]
        return any(dependency._replace(version=version).has_fault(rule) for version in newest)

    def hits(self, rule: Rule, dependency: Dependency) -> Iterator[Hit]:
        """Yield the places where a rule matches that concern this provider or this call."""
        if not rule.trigger:
            yield from self._engine.unwaived(rule, [self._first_use(dependency)])
            return
        for hit in self._engine.hits(rule):
            block = hit.read.resource if hit.read else hit.block
            if block is None or self._concerns(dependency, block.top, rule):
                yield self._as_sure_as_it_is(hit) if rule.kind == RuleKind.REMOVAL else hit

    def _as_sure_as_it_is(self, hit: Hit) -> Hit:
        from tfwrap.rules.validation import is_always_validated

        return hit if is_always_validated(hit, self._config) else hit.at_most(Severity.WARNING)

    def _concerns(self, dependency: Dependency, block: Block, rule: Rule) -> bool:
        if dependency.call:
            return block is dependency.call.block or self._folder_of(block) in _folders_beneath(dependency.call)
        used = self._provider_of(block)
        if used is None or used == dependency.provider:
            return True
        # It belongs to a fork, or to another of the rule's providers. Any other block is only a circumstance.
        return not any(source and source.type == used.type for source in map(provider_named, rule.providers))

    def _provider_of(self, block: Block) -> ProviderSource | None:
        from tfwrap.objects.providers import provider_of, source_of

        folder = self._folder_of(block)
        if folder is None or not block.labels:
            return None
        if block.type == "provider":
            return source_of(folder, block.name)
        return provider_of(block, folder).source if block.type in _USE_A_PROVIDER else None

    def _folder_of(self, block: Block) -> Folder | None:
        return self._folders_by_path.get(block.file.path)

    @cached_property
    def _folders_by_path(self) -> dict[str, Folder]:
        return {file.path: folder for folder in self._config.folders for file in folder.files}

    def _first_use(self, dependency: Dependency) -> Hit:
        """Return the place to point at for a ban, which has no trigger."""
        if dependency.call:
            return Hit(dependency.call.block.place, dependency.call.block)
        for folder in self._config.folders:
            for block in folder.blocks:
                if self._provider_of(block) == dependency.provider:
                    return Hit(block.place, block)
        return Hit()

    def nearest_clean(self, dependency: Dependency, rule: Rule, release: Version) -> list[Version]:
        """Return the closest later and earlier versions that are free of this rule, and of any other error here."""
        key = dependency, rule.id, release
        if key not in self._nearest:
            self._nearest[key] = self._find_nearest_clean(dependency, rule, release)
        return self._nearest[key]

    def _find_nearest_clean(self, dependency: Dependency, rule: Rule, release: Version) -> list[Version]:
        current = dependency.version
        if current is None or not dependency.has_fault(rule) or rule.kind == RuleKind.DEPRECATION:
            return []
        known = self._versions_of(dependency, rule)
        later = [version for version in reversed(known) if version.core > current.core]
        earlier = [version for version in known if version.core < current.core]
        found = []
        for side in (later, earlier):
            for version in side:
                candidate = dependency._replace(version=version)
                if not candidate.has_fault(rule) and not self._has_error(candidate, release):
                    found.append(version)
                    break
        return found

    def _versions_of(self, dependency: Dependency, rule: Rule) -> list[Version]:
        """Return, newest first, the versions that the catalogue lists and those that the rule's ranges name."""
        listed = self._engine.catalogue.versions_of(dependency.source) if dependency.provider else []
        named = []
        for constraint in filter(None, map(parse_constraint, dependency.ranges_in(rule))):
            named += [each for each in constraint.mentioned if not listed or each.core > listed[0].core]
        return newest_first([*listed, *named])

    def _has_error(self, candidate: Dependency, release: Version) -> bool:
        engine = self._engine
        for rule in engine.catalogue.dependency_rules:
            counts = rule.severity == Severity.ERROR and engine.heeds(rule) and rule.holds_on(engine.tool, release)
            if not counts or not candidate.has_fault(rule):
                continue
            if any(hit.severity == Severity.ERROR for hit in self.hits(rule, candidate)):
                return True
        return False


def _folders_beneath(call: Call) -> set[Folder]:
    modules = [call.module] if call.module else []
    seen = set(modules)
    for module in modules:
        for inner in module.calls.values():
            if inner.module and inner.module not in seen:
                seen.add(inner.module)
                modules.append(inner.module)
    return {module.folder for module in modules}
