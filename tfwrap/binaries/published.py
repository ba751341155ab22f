"""Which versions of a provider or a module are published. No package is downloaded for that.

The binary is always asked first, and names the newest. The whole list is then taken from the same place, and is
trusted only if it gives the same answer. Otherwise the binary is asked for each version in turn, which is slow.
"""

import heapq
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple
from urllib.parse import unquote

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
from tfwrap.binaries.modules.git import refs_in, remote_refs
from tfwrap.binaries.provider_lists import listed_versions
from tfwrap.facts.provider_installation import ProviderOrigin
from tfwrap.facts.version_places import Form, allowed_by, padded_version, version_of_tag
from tfwrap.language.module_source import ModuleSource, SourceKind
from tfwrap.objects.provider_lock import PROVIDER_LOCK, ProviderLock
from tfwrap.objects.provider_source import ProviderSource

_NO_PLATFORM = "none_none"
_NOTHING_MATCHES = r"no available releases match|Unresolvable module version constraint|Module has no versions"


class _Answer(NamedTuple):
    newest: Version | None  # that meets the constraint
    read_list: Callable[[], list[str]]  # gives every version, or none if it cannot


class _Versions:
    """The versions of one provider or module, in one place."""

    def __init__(self, ask: Callable[[str], _Answer], form: Form) -> None:
        self._ask = ask
        self._form = form
        self._answers: dict[str, _Answer] = {}
        self._all: list[Version] | None = None  # newest first; empty if the list could not be read or trusted

    def meeting(self, limits: Sequence[str]) -> Iterator[Version]:
        below: list[str] = []
        while not self._all:
            terms = [*limits, *below]
            answer = self._answer(", ".join(terms))
            if answer.newest is None:
                return
            yield answer.newest
            if self._all is None:
                self._all = self._trusted_list(answer, terms)
            below = [f"< {answer.newest}"]
        yield from self._allowed(self._all, [*limits, *below])

    def _answer(self, constraint: str) -> _Answer:
        if constraint not in self._answers:
            self._answers[constraint] = self._ask(constraint)
        return self._answers[constraint]

    def _trusted_list(self, answer: _Answer, terms: Sequence[str]) -> list[Version]:
        parsed = filter(None, map(_release, answer.read_list()))
        releases = sorted({version for version in parsed if not version.pre}, reverse=True)
        return releases if self._allowed(releases, terms)[:1] == [answer.newest] else []

    def _allowed(self, versions: Sequence[Version], terms: Sequence[str]) -> list[Version]:
        return [version for version in versions if allowed_by(terms, version, self._form)]


class Published:
    """One binary's answers, each asked for once. A method raises FetchFailed if a server does not give one."""

    def __init__(self, getter: Getter, scratch: str) -> None:
        self._getter = getter
        self._scratch = scratch
        self._log_path = os.path.join(scratch, "log")
        self._logging = {"TF_LOG": "debug", "TF_LOG_PATH": self._log_path}
        self._versions: dict[object, _Versions] = {}
        self._refs: dict[str, dict[str, str]] = {}
        self._checksums: dict[tuple[ProviderSource, Version, str], list[str]] = {}

    def providers(
        self, source: ProviderSource, origins: Sequence[ProviderOrigin], limits: Sequence[str]
    ) -> Iterator[Version]:
        """Yield the releases that meet these constraints, newest first. In each place, all take two requests."""
        found = []
        for origin in origins:
            new = _Versions(partial(self._ask_for_provider, source, origin), Form.PROVIDER_CONSTRAINT)
            found.append(self._versions.setdefault((source, origin), new).meeting(limits))
        return (version for version, _ in groupby(heapq.merge(*found, reverse=True)))

    def modules(self, source: ModuleSource, limits: Sequence[str]) -> Iterator[Version]:
        """The same for a registry module, whose list is asked for once."""
        assert source.kind is SourceKind.REGISTRY
        new = _Versions(partial(self._ask_for_module, source.package), Form.MODULE_CONSTRAINT)
        return self._versions.setdefault(source.package, new).meeting(limits)

    def tags(self, source: ModuleSource) -> list[Version]:
        """Return the versions of the tags that have the form of the source's `ref`. None do if that is no tag."""
        tags = [name.removeprefix("refs/tags/") for name in self._refs_of(source) if name.startswith("refs/tags/")]
        own = version_of_tag(source.tag)
        if own is None or source.tag not in tags:
            return []
        versions = []
        for other in map(version_of_tag, tags):
            if other and other[0] == own[0] and other[1].count(".") == own[1].count("."):
                version = padded_version(other[1])
                versions += [version] if str(version).startswith(other[1]) else []  # not 1.02
        return sorted(versions, reverse=True)

    def head_of_branch(self, source: ModuleSource) -> str | None:
        """Return the commit that a git source's branch is at. None if its `ref` is not a branch."""
        refs = self._refs_of(source)
        if source.ref in ("", "HEAD"):
            return refs.get("HEAD")
        branch = re.sub(r"^(?:(?:refs/)?heads|(?:(?:refs/)?remotes/)?origin)/", "", source.ref)
        return refs.get(f"refs/heads/{source.ref}") or refs.get(f"refs/heads/{branch}")

    def checksums(
        self, source: ProviderSource, origins: Sequence[ProviderOrigin], version: Version, platform: str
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

    def _ask_for_provider(self, source: ProviderSource, origin: ProviderOrigin, constraint: str) -> _Answer:
        """Ask for a platform that does not exist. The refusal names the version that was chosen.

        A registry of static files answers 403 for it, and then only the request in the log names the version.
        """
        errors = self._lock(source, origin, constraint, _NO_PLATFORM, self._logging)
        log = self._take_log()
        refused = re.search(rf"\s(\d\S*)\s+(?:is\s+not\s+available\s+)?for\s+{_NO_PLATFORM}", errors)
        chosen = refused or re.search(r"/([^/\s]+)/download/none/none\b", log)
        newest = _chosen(chosen and unquote(chosen.group(1)), errors, str(source.short))
        return _Answer(newest, partial(listed_versions, self._getter, source, origin, log))

    def _lock(
        self,
        source: ProviderSource,
        origin: ProviderOrigin,
        constraint: str,
        platform: str,
        changes: Mapping[str, str] = {},
    ) -> str:
        """Run `providers lock` for one provider. Returns its errors, which are empty if it succeeds."""
        required = {"source": str(source), "version": constraint or ">= 0.0.0"}
        with open(os.path.join(self._scratch, "main.tf.json"), "w", encoding="utf-8") as file:
            json.dump({"terraform": {"required_providers": {source.type: required}}}, file)
        if os.path.exists(os.path.join(self._scratch, PROVIDER_LOCK)):
            os.unlink(os.path.join(self._scratch, PROVIDER_LOCK))
        args = ["providers", "lock", "-no-color", f"-platform={platform}", *origin.flags]
        done = self._getter.command(self._scratch, args, {"TF_DATA_DIR": ".terraform", **changes})
        return "" if done.status == 0 else done.errors.decode(errors="replace") or "it did not finish"

    def _ask_for_module(self, address: str, constraint: str) -> _Answer:
        """The binary names the version before it downloads. With no git and no temporary folder, it goes no further."""
        calls = {"module": call_of(Package(address, constraint), "tfwrap-package-only")}
        folder = os.path.join(self._scratch, "module")
        missing = os.path.join(folder, "missing")
        hindrances = {"TMPDIR": missing, "TMP": missing, "GIT_ALLOW_PROTOCOL": ""}
        done = get_calls(self._getter, calls, folder, self._logging | hindrances)
        if not version_in(done.text, "module") and not re.search(_NOTHING_MATCHES, done.text):
            done = get_calls(self._getter, calls, folder, self._logging)  # 1.0 needs that folder to start at all
        listed = re.findall(r'found available version "([^"]+)"', self._take_log())
        newest = _chosen(version_in(done.text, "module"), done.errors.decode(errors="replace"), address)
        return _Answer(newest, listed.copy)

    def _take_log(self) -> str:
        """Read the last run's log and delete it, since an address in it may hold credentials."""
        try:
            with open(self._log_path, encoding="utf-8", errors="replace") as file:
                log = file.read()
        except FileNotFoundError:
            return ""
        os.unlink(self._log_path)
        return log

    def _refs_of(self, source: ModuleSource) -> dict[str, str]:
        address = without_parameters(source.package, "ref", "depth")
        if address not in self._refs:
            self._refs[address] = remote_refs(self._getter, source, self._scratch) or self._refs_of_clone(address)
        return self._refs[address]

    def _refs_of_clone(self, address: str) -> dict[str, str]:
        """The binary may reach a repository that git alone does not. If it fails too, its error is the one to show."""
        package = Package(address)
        fetched = fetch_packages(self._getter, {package: "its tags"}, os.path.join(self._scratch, "clone"))
        return refs_in(self._getter, fetched[package].folder)


def _release(text: str) -> Version | None:
    """A registry may also spell a version as `v1.2` or with a build."""
    numbers, dash, stage = text.partition("+")[0].partition("-")
    return parse_version(numbers + ".0" * (2 - numbers.count(".")) + dash + stage)


def _chosen(version: str | None, errors: str, name: str) -> Version | None:
    if version and (parsed := _release(version)):
        return parsed
    if re.search(_NOTHING_MATCHES, " ".join(errors.split())):
        return None
    raise FetchFailed(f"cannot list the versions of {name}: {reason_of_failure(errors)}")
