"""What can move: a root's release, one of its providers or one of its modules. And the move of one."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar

from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version, parse_version
from tfwrap.facts.lock import Lock, LockedModule
from tfwrap.facts.module_calls import RemoteCall, public_source
from tfwrap.facts.pins import Pin
from tfwrap.facts.terragrunt_unit import UnitSetting
from tfwrap.facts.version_places import VersionPlace, padded_version, version_of_tag
from tfwrap.language.module_source import ModuleSource, SourceKind
from tfwrap.objects.provider_lock import LockedProvider
from tfwrap.objects.provider_source import ProviderSource, parse_provider_source
from tfwrap.project.session import Root
from tfwrap.versions.rewrites import Rewrite

Revision = Version | str  # a string is a commit, or whatever else stands for a version, such as a constraint
UNIT_SOURCE = "terraform.source"  # the key of the module that a Terragrunt unit runs
SHORT_COMMIT = 12


class SubjectKind(StrEnum):
    RELEASE = "release"
    PROVIDER = "provider"
    MODULE = "module"


@dataclass(frozen=True, eq=False, kw_only=True)
class Subject:
    """One version in one root, and the places where it is written."""

    kind: ClassVar[SubjectKind]
    root: Root
    current: Revision | None  # None if nothing holds it, so that a fresh `init` takes the newest that is allowed
    places: tuple[VersionPlace, ...] = ()
    lock_path: str = ""  # the real path of the lock that holds it at its current version
    template: str = ""  # in a stack: the folder that a unit is copied from, or the block that names a remote one

    @property
    def package(self) -> str:
        """What is downloaded, with no version and no credentials."""
        raise NotImplementedError

    @property
    def name(self) -> str:
        """What a report calls it."""
        return self.package

    @property
    def identity(self) -> Hashable:
        """What stays the same when its files are edited."""
        return self.root.directory, self.kind, self.name, self.template

    @property
    def is_fixed(self) -> bool:
        """True if its version would stay as it is, even if a range allowed more."""
        return bool(self.lock_path) or any(place.is_exact for place in self.places)

    def is_named(self, text: str) -> bool:
        raise NotImplementedError


@dataclass(frozen=True, eq=False, kw_only=True)
class ReleaseSubject(Subject):
    kind = SubjectKind.RELEASE
    current: Version
    tool: Tool  # that it is to run on; with --switch-to, that is not the root's
    pins: tuple[Pin, ...] = ()  # the one that wins, and then those that move with it
    lock: Lock | None = None  # even one that names another release
    program_setting: UnitSetting | None = None  # Terragrunt's terraform_binary

    @property
    def package(self) -> str:
        return self.root.tool.title

    @property
    def switches_tool(self) -> bool:
        return self.tool != self.root.tool

    def is_named(self, text: str) -> bool:
        return text.lower() in (self.tool.name, self.tool.command)


@dataclass(frozen=True, eq=False, kw_only=True)
class ProviderSubject(Subject):
    kind = SubjectKind.PROVIDER
    source: ProviderSource
    entry: LockedProvider | None = None
    local_names: frozenset[str] = frozenset()

    @property
    def package(self) -> str:
        return str(self.source.short)

    def is_named(self, text: str) -> bool:
        """True for its local name or its source."""
        named = parse_provider_source(text)
        return text in self.local_names or (named is not None and named.matches(self.source))


@dataclass(frozen=True, eq=False, kw_only=True)
class ModuleSubject(Subject):
    """A call of a module, or the source of a Terragrunt unit."""

    kind = SubjectKind.MODULE
    key: str  # as in the manifest
    source: ModuleSource | None  # which may hold credentials; None if it is not known
    call: RemoteCall | None = None  # None for a unit's source, and for a call that is in a remote module
    locked: LockedModule | None = None

    @property
    def package(self) -> str:
        return public_source(str(self.source or ""), self.root.tool).partition("?")[0]

    @property
    def name(self) -> str:
        """The call's address. A unit has no call, so its module goes by its repository or its folder."""
        if self.key != UNIT_SOURCE:
            return address_of(self.key)
        if self.source is None or self.source.kind is SourceKind.REGISTRY:
            return self.package
        return self.package.rstrip("/.").removesuffix(".git").rpartition("/")[2]

    @property
    def is_nested(self) -> bool:
        """True if the call is in a remote module, so that only the module lock can move it."""
        return self.call is None and self.key != UNIT_SOURCE

    def is_named(self, text: str) -> bool:
        """True for the call's name, key or address, and for its source."""
        if text in (self.name, self.key, self.key.rpartition(".")[2]):
            return True
        named_package = public_source(text, self.root.tool).partition("?")[0].lower()
        return named_package in (self.package.lower(), re.sub(r"(?<!:)//.*", "", self.package.lower()))


@dataclass(frozen=True)
class Move:
    """A subject going from one version to another."""

    subject: Subject
    old: Revision
    new: Revision

    def __str__(self) -> str:
        return f"{self.name} {shown(self.old)} to {shown(self.new)}"

    @property
    def name(self) -> str:
        return self.subject.name

    @property
    def target(self) -> str:
        """The subject at its new version, as a report has it."""
        name = self.subject.tool.title if isinstance(self.subject, ReleaseSubject) else self.name
        return f"{name} {shown(self.new)}"


@dataclass(frozen=True, eq=False)
class WrittenMove(Move):
    """A move that someone has made already. Its subject is as today's files have it."""

    path: str = ""  # of the file that holds the new version; empty if none does
    line: int = 0
    undo: Rewrite | None = None  # gives today's code the old version; None if only the old code can run that
    label: str = ""  # its name, where the subject's would not tell what changed

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    @property
    def name(self) -> str:
        return self.label or self.subject.name

    @property
    def target(self) -> str:
        is_other_tool = isinstance(self.subject, ReleaseSubject) and self.name != self.subject.name
        return str(self.new) if is_other_tool else f"{self.name} {shown(self.new)}"


def address_of(key: str) -> str:
    return ".".join(f"module.{name}" for name in key.split("."))


def shown(revision: Revision) -> str:
    text = str(revision)
    return text[:SHORT_COMMIT] if re.fullmatch(r"[0-9a-f]{40,}", text) else text


def version_in(revision: Revision | None) -> Version | None:
    """Return the version that a revision names, if it names exactly one."""
    if isinstance(revision, str):
        return parse_version(revision.partition("+")[0])
    return revision


def numbered(revision: Revision) -> Version | None:
    """Return the version that a revision names, also where it is a tag such as `vpc/v1.2`."""
    tag = version_of_tag(str(revision))
    return version_in(revision) or (padded_version(tag[1]) if tag and re.fullmatch(r"[\w/-]*", tag[0]) else None)
