"""What a verdict rests on: what was run, what was not read, and whether the catalogue knows the release."""

from enum import StrEnum
from functools import cache
from typing import NamedTuple

from tfwrap.base.text import series
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version, parse_version
from tfwrap.facts.terragrunt_stack import is_stack
from tfwrap.language.tree import Configuration
from tfwrap.project.session import Root, Session
from tfwrap.rules.catalogue import Catalogue
from tfwrap.rules.dependencies import Versions
from tfwrap.rules.engine import Engine

NEWER_CATALOGUE = "The catalogue is part of tfwrap; to get a newer one, install a newer tfwrap."
_MOST_NAMED = 5


class Basis(StrEnum):
    """What a verdict rests on, the weakest first."""

    RULES = "rules"
    VALIDATE = "validate"
    PLAN = "plan"

    @property
    def strength(self) -> int:
        return list(Basis).index(self)


class Coverage(NamedTuple):
    """Whether the catalogue was weighed against a release."""

    tool: Tool
    version: Version
    end: Version  # the last release that it knows of this line, or else of all

    @property
    def known(self) -> bool:
        return self.version.core <= self.end.core and not self.version.pre

    @property
    def line_known(self) -> bool:
        return self.version.line <= self.end.line

    @property
    def major_known(self) -> bool:
        return self.version.major <= self.end.major

    def __str__(self) -> str:
        release = f"{self.tool.title} {self.version}"
        if self.known:
            return f"the catalogue knows {release}"
        if self.version.core <= self.end.core:
            return f"the catalogue does not know {release}, which is a prerelease"
        return f"the catalogue does not know {release} (it ends at {self.end})"


class Evidence(NamedTuple):
    basis: Basis
    coverage: Coverage
    unread: tuple[str, ...] = ()  # the modules that no rule could look at
    unversioned: tuple[str, ...] = ()  # the providers and modules that rules are about, whose versions are not known
    unweighed: tuple[str, ...] = ()  # the providers, with their versions, that are newer than the catalogue

    def __str__(self) -> str:
        parts = [f"evidence: {self.basis}", str(self.coverage)]
        if self.unweighed:
            parts.append(f"newer than the catalogue: {some_of(self.unweighed)}")
        if self.unversioned:
            parts.append(f"version not known yet: {some_of(self.unversioned)}")
        if self.unread:
            parts.append(f"not read: {some_of(self.unread)}")
        return "; ".join(parts)

    def fields(self) -> dict[str, object]:
        """The same facts, as every JSON format names them."""
        return {
            "basis": str(self.basis),
            "known_to_catalogue": self.coverage.known,
            "catalogue_ends_at": str(self.coverage.end),
            "unread_modules": list(self.unread),
            "unknown_versions": list(self.unversioned),
            "newer_providers": list(self.unweighed),
        }


def some_of(names: tuple[str, ...]) -> str:
    if len(names) <= _MOST_NAMED:
        return series(list(names))
    return series([*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED} more"])


def catalogue_end(catalogue: Catalogue, tool: Tool) -> Version:
    return catalogue.releases(tool)[0]


def coverage(catalogue: Catalogue, tool: Tool, version: Version) -> Coverage:
    last_patch = _by_line(tuple(catalogue.last_patches[tool.name])).get(version.line)
    return Coverage(tool, version, last_patch or catalogue_end(catalogue, tool))


@cache
def _by_line(releases: tuple[str, ...]) -> dict[tuple[int, int], Version]:
    return {release.line: release for release in filter(None, map(parse_version, releases))}


def unread_modules(config: Configuration) -> tuple[str, ...]:
    """Name the modules that are not installed, and those that tfwrap cannot parse."""
    names = []
    for module in config.modules:
        if module.folder.problems:
            names.append(module.path or "the root module")
    return (*names, *(call.address for call in config.unknown_calls))


def unread_in_root(session: Session, root: Root) -> tuple[str, ...]:
    if is_stack(session.world, root.directory):
        return ("the stack's units, as it has not been expanded (`terragrunt stack generate` does that)",)
    unit = session.unit(root)
    if unit and unit.module_folder is None:
        return ("the unit's source",)
    return unread_modules(session.configuration(root))


def rules_evidence(session: Session, root: Root, version: Version, engine: Engine) -> Evidence:
    """Describe the evidence for a verdict that no binary had a part in."""
    return evidence_of(engine, version, unread_in_root(session, root))


def evidence_of(engine: Engine, release: Version, unread: tuple[str, ...], moved: Versions | None = None) -> Evidence:
    """Describe what the rules could judge. `moved` are versions in place of those that would run."""
    dependencies = (
        engine.dependencies.moved(moved) if moved and (moved.providers or moved.modules) else engine.dependencies
    )
    unversioned: set[str] = set()
    for rule in filter(engine.heeds, engine.catalogue.dependency_rules):
        unversioned.update(dependency.source for dependency in dependencies.without_version(rule))
    unweighed = []
    for provider in dependencies.providers:
        weighed = engine.catalogue.versions_of(provider.source)
        if weighed and provider.version and provider.version.core > weighed[0].core:
            unweighed.append(str(provider))
    known = coverage(engine.catalogue, engine.tool, release)
    return Evidence(Basis.RULES, known, unread, tuple(sorted(unversioned)), tuple(unweighed))
