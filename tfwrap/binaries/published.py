"""Asking the binary which versions of a provider or a module are published. No package is downloaded for that."""

import json
import os
import re
from collections.abc import Iterator, Sequence

from tfwrap.base.versions import Version, parse_version
from tfwrap.binaries.modules.fetching import (
    FetchFailed,
    Getter,
    Package,
    call_of,
    fetch_packages,
    get_calls,
    reason_of_failure,
    version_in,
    without_parameters,
)
from tfwrap.binaries.modules.git import refs_in
from tfwrap.facts.provider_installation import Origin
from tfwrap.facts.version_places import padded_version, version_of_tag
from tfwrap.language.module_source import ModuleSource, SourceKind
from tfwrap.objects.provider_lock import PROVIDER_LOCK, ProviderLock
from tfwrap.objects.provider_source import ProviderSource

_NO_PLATFORM = "none_none"
_NOTHING_MATCHES = r"no available releases match|Unresolvable module version constraint|Module has no versions"


class Published:
    """One binary's answers, each asked for once. A method raises FetchFailed if a server does not give one."""

    def __init__(self, getter: Getter, scratch: str) -> None:
        self._getter = getter
        self._scratch = scratch
        self._answers: dict[object, Version | None] = {}
        self._refs: dict[str, dict[str, str]] = {}
        self._checksums: dict[tuple[ProviderSource, Version, str], list[str]] = {}

    def providers(self, source: ProviderSource, origins: Sequence[Origin], limits: Sequence[str]) -> Iterator[Version]:
        """Yield the releases that meet these constraints, newest first."""
        below: list[str] = []
        while True:
            found = [self._newest_provider(source, origin, ", ".join([*limits, *below])) for origin in origins]
            newest = max(filter(None, found), default=None)
            if newest is None:
                return
            yield newest
            below = [f"< {newest}"]

    def modules(self, source: ModuleSource, limits: Sequence[str]) -> Iterator[Version]:
        """The same for a registry module."""
        assert source.kind is SourceKind.REGISTRY
        below: list[str] = []
        while newest := self._newest_module(source.package, ", ".join([*limits, *below])):
            yield newest
            below = [f"< {newest}"]

    def tags(self, source: ModuleSource) -> list[Version]:
        """Return the versions of the tags that have the form of the source's `ref`. None do if that is no tag."""
        refs = self._refs_of(source)
        own = version_of_tag(source.ref)
        if own is None or f"refs/tags/{source.ref}" not in refs:
            return []
        versions = []
        for name in refs:
            other = version_of_tag(name.removeprefix("refs/tags/"))
            if other and other[0] == own[0] and other[1].count(".") == own[1].count("."):
                version = padded_version(other[1])
                versions += [version] if str(version).startswith(other[1]) else []  # not 1.02
        return sorted(versions, reverse=True)

    def head_of_branch(self, source: ModuleSource) -> str | None:
        """Return the commit that a git source's branch is at. None if its `ref` is not a branch."""
        return self._refs_of(source).get(f"refs/remotes/origin/{source.ref}" if source.ref else "HEAD")

    def checksums(
        self, source: ProviderSource, origins: Sequence[Origin], version: Version, platform: str
    ) -> list[str]:
        """Return the lock's checksums for one platform. The binary downloads that package for it, and deletes it."""
        if (source, version, platform) not in self._checksums:
            errors = ""
            for origin in origins:
                errors = self._lock(source, origin, str(version), platform)
                if not errors:
                    break
            if errors or not origins:
                raise FetchFailed(f"cannot fetch {source.short} {version} for {platform}: {reason_of_failure(errors)}")
            with open(os.path.join(self._scratch, PROVIDER_LOCK), "rb") as file:
                self._checksums[source, version, platform] = ProviderLock(file.read()).entries[source].hashes
        return self._checksums[source, version, platform]

    def _newest_provider(self, source: ProviderSource, origin: Origin, constraint: str) -> Version | None:
        """Ask for a platform that does not exist. The refusal names the version that was chosen."""
        if (source, origin, constraint) not in self._answers:
            errors = self._lock(source, origin, constraint, _NO_PLATFORM)
            chosen = re.search(rf"\s(\d\S*)\s+(?:is\s+not\s+available\s+)?for\s+{_NO_PLATFORM}", errors)
            self._answers[source, origin, constraint] = _chosen(chosen and chosen.group(1), errors, str(source.short))
        return self._answers[source, origin, constraint]

    def _lock(self, source: ProviderSource, origin: Origin, constraint: str, platform: str) -> str:
        """Run `providers lock` for one provider. Returns its errors, which are empty if it succeeds."""
        required = {"source": str(source), "version": constraint or ">= 0.0.0"}
        with open(os.path.join(self._scratch, "main.tf.json"), "w", encoding="utf-8") as file:
            json.dump({"terraform": {"required_providers": {source.type: required}}}, file)
        if os.path.exists(os.path.join(self._scratch, PROVIDER_LOCK)):
            os.unlink(os.path.join(self._scratch, PROVIDER_LOCK))
        args = ["providers", "lock", "-no-color", f"-platform={platform}", *origin.flags]
        done = self._getter.command(self._scratch, args, {"TF_DATA_DIR": ".terraform"})
        return "" if done.status == 0 else done.errors.decode(errors="replace") or "it did not finish"

    def _newest_module(self, address: str, constraint: str) -> Version | None:
        """The binary names the version before it downloads. With no git and no temporary folder, it goes no further."""
        if (address, constraint) not in self._answers:
            calls = {"module": call_of(Package(address, constraint), "tfwrap-package-only")}
            folder = os.path.join(self._scratch, "module")
            missing = os.path.join(folder, "missing")
            done = get_calls(self._getter, calls, folder, {"TMPDIR": missing, "TMP": missing, "GIT_ALLOW_PROTOCOL": ""})
            if not version_in(done.text, "module") and not re.search(_NOTHING_MATCHES, done.text):
                done = get_calls(self._getter, calls, folder)  # Terraform 1.0 needs that folder to start at all
            errors = done.errors.decode(errors="replace")
            self._answers[address, constraint] = _chosen(version_in(done.text, "module"), errors, address)
        return self._answers[address, constraint]

    def _refs_of(self, source: ModuleSource) -> dict[str, str]:
        """The binary makes a whole clone, since it knows the source's keys and settings."""
        package = Package(without_parameters(source.package, "ref", "depth"))
        if package.address not in self._refs:
            scratch = os.path.join(self._scratch, "clone")
            clone = fetch_packages(self._getter, {package: "its tags"}, scratch)[package].folder
            self._refs[package.address] = refs_in(self._getter, clone)
        return self._refs[package.address]


def _chosen(version: str | None, errors: str, name: str) -> Version | None:
    if version and (parsed := parse_version(version.partition("+")[0])):
        return parsed
    if re.search(_NOTHING_MATCHES, " ".join(errors.split())):
        return None
    raise FetchFailed(f"cannot list the versions of {name}: {reason_of_failure(errors)}")
