"""The providers and modules that a root runs on, and their versions."""

import re
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from tfwrap.base.tools import TERRAFORM, TOOLS, Tool
from tfwrap.base.versions import Version, parse_version, within
from tfwrap.language.tree import Call, Configuration, local_source
from tfwrap.objects.provider_lock import PROVIDER_LOCK, ProviderLock, read_provider_lock
from tfwrap.objects.provider_source import ProviderSource, parse_provider_source

if TYPE_CHECKING:
    from tfwrap.language.module_source import ModuleSource
    from tfwrap.rules.context import Context
    from tfwrap.rules.rule import Rule


class DependencyKind(StrEnum):
    PROVIDER = "provider"
    MODULE = "module"


class Versions(NamedTuple):
    """The version of each provider and remote module. One that is left out is not known."""

    providers: Mapping[ProviderSource, Version] = {}  # by full source, as the provider lock has it
    modules: Mapping[str, Version] = {}  # by key in the module manifest: "vpc", or "cluster.keys"

    def moved(self, moves: "Versions") -> "Versions":
        """Return these versions, with those of `moves` in their place."""
        return Versions({**self.providers, **moves.providers}, {**self.modules, **moves.modules})


class Dependency(NamedTuple):
    """One provider, or one call of a remote module."""

    source: str  # as a rule would write it
    version: Version | None
    provider: ProviderSource | None = None
    call: Call | None = None

    def __str__(self) -> str:
        return f"{self.source} {self.version}" if self.version else self.source

    @property
    def kind(self) -> DependencyKind:
        return DependencyKind.PROVIDER if self.provider else DependencyKind.MODULE

    @property
    def name(self) -> str:
        """What `tfwrap upgrade` calls it."""
        return key_of(self.call) if self.call else self.source

    @property
    def why_unknown(self) -> str:
        if self.call is None:
            return f"{PROVIDER_LOCK} does not have it"
        problem = "names no version tag in its source" if self.call.installed else "is not installed"
        return f"{self.call.address} {problem}"

    def ranges_in(self, rule: "Rule") -> list[str]:
        """Return the versions of it that a rule is about."""
        return self._own_ranges(rule.providers if self.provider else rule.modules)

    def _own_ranges(self, by_source: Mapping[str, Sequence[str]]) -> list[str]:
        ranges: list[str] = []
        for written, constraints in by_source.items():
            if self._is_named(written):
                ranges += constraints
        return ranges

    def has_fault(self, rule: "Rule") -> bool:
        return self.version is not None and within(self.version, self.ranges_in(rule))

    def accepts_fix(self, rule: "Rule") -> bool:
        """True if what the rule's fix writes suits this version. A fix that names no versions suits all."""
        if "providers" not in rule.fix:
            return True
        return self.version is not None and within(self.version, self._own_ranges(rule.fix["providers"]))

    def _is_named(self, written: str) -> bool:
        if self.provider is None:
            package, _, _ = self.source.partition("//")  # whose name covers every module in it
            return module_name(written) in (self.source, package)
        source = provider_named(written)
        return source is not None and source.matches(self.provider)


provider_named = cache(parse_provider_source)


@cache
def module_name(written: str) -> str | None:
    """Return the one spelling of a module's source in a rule. None if it is no remote source, or has a version."""
    from tfwrap.language.module_source import parse_module_source

    source = parse_module_source(written, TERRAFORM)
    return None if source is None or "?" in written else _name_of(source)


def _name_of(source: "ModuleSource") -> str | None:
    """Return a source without what does not change the code: a public registry's host, a protocol, a user, `.git`."""
    if source.host:
        is_public = any(source.host == tool.registry for tool in TOOLS)
        package = source.registry_name if is_public else source.package
    elif "://" in source.package:
        package = re.sub(r"^\w+://([^/]*@)?|(\.git)?/?$", "", source.url)
    else:
        return None
    return "//".join(filter(None, (package.lower(), source.subdirectory)))


def versions_to_run(context: "Context") -> Versions:
    """Return the versions that the command will run: the saved plan's, or else those locked and installed."""
    providers = {}
    for source, entry in _provider_lock(context).entries.items():
        if version := _version(entry.version):
            providers[source] = version
    modules = {}
    for call in _remote_calls(context.config):
        if version := _installed_version(call, context.config.tool):
            modules[key_of(call)] = version
    return Versions(providers, modules)


def _provider_lock(context: "Context") -> ProviderLock:
    if context.plan and context.plan.provider_lock:
        return ProviderLock(context.plan.provider_lock, PROVIDER_LOCK)
    invocation = context.invocation
    if invocation and invocation.subcommand == "init" and invocation.enabled("upgrade"):
        return ProviderLock(b"")  # it is about to choose again
    return read_provider_lock(context.world, context.unit_folder or context.config.root.folder.path)


def _installed_version(call: Call, tool: Tool) -> Version | None:
    """A registry's version, or a `ref` that is a version tag."""
    if call.installed is None:
        return None
    if call.installed.version:
        return _version(call.installed.version)
    source = call.installed.parsed_source(tool)
    return source and _version(source.tag)


def _version(text: str) -> Version | None:
    without_build, _, _ = text.partition("+")
    return parse_version(without_build)


def _remote_calls(config: Configuration) -> Iterator[Call]:
    for module in config.modules:
        for call in module.calls.values():
            if not local_source(call.block):
                yield call


def key_of(call: Call) -> str:
    if call.installed:
        return call.installed.key
    return ".".join(call.address.split(".")[1::2])


def known_providers(versions: Versions) -> list[Dependency]:
    return [Dependency(str(source.short), version, provider=source) for source, version in versions.providers.items()]


def unknown_providers(config: Configuration, versions: Versions) -> list[Dependency]:
    """Return the providers that the configuration uses, and that have no version yet."""
    from tfwrap.objects.providers import local_names, source_of

    used = {source_of(folder, name) for folder in config.folders for name in local_names(folder)}
    return [Dependency(str(source.short), None, provider=source) for source in sorted(used - set(versions.providers))]


def called_modules(config: Configuration, versions: Versions) -> list[Dependency]:
    """Return each call of a remote module, whether or not its version is known."""
    from tfwrap.language.module_source import parse_module_source

    found = []
    for call in _remote_calls(config):
        written = call.installed.source if call.installed else str(call.block.literal("source"))
        source = parse_module_source(written, config.tool)
        if name := source and _name_of(source):
            found.append(Dependency(name, versions.modules.get(key_of(call)), call=call))
    return found
