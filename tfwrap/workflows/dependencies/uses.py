"""The providers and remote modules that a root uses, each with its version and what in the user's files sets that."""

import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import STACK_FILE
from tfwrap.base.versions import Version, parse_constraint, parse_version
from tfwrap.base.world import World
from tfwrap.facts.inputs import Inputs
from tfwrap.facts.lock import LockedModule, locked_modules
from tfwrap.facts.module_calls import CallReader, RemoteCall, public_source
from tfwrap.facts.terragrunt_stack import is_stack, template_folders
from tfwrap.facts.terragrunt_unit import Unit, find_unit
from tfwrap.facts.terragrunt_values import UnitFiles
from tfwrap.facts.version_places import (
    Form,
    VersionPlace,
    generated_constraints,
    padded_version,
    provider_constraints,
    traced_place,
    version_of_tag,
    written_place,
)
from tfwrap.language.folder import Folder
from tfwrap.language.module_source import ModuleSource, SourceKind, parse_module_source
from tfwrap.language.tree import Loader, local_source
from tfwrap.objects.provider_lock import read_provider_lock
from tfwrap.objects.provider_source import ProviderSource, parse_provider_source
from tfwrap.objects.providers import local_names, source_of
from tfwrap.project.session import Root, Session

Revision = Version | str  # a string is the commit of a branch
UNIT_SOURCE = "terraform.source"  # the key of the module that a Terragrunt unit runs
_TERRAGRUNT_REGISTRY = r"tfr://([^/]*)/([^?]+)\?version=([^&]+)"


class Use(NamedTuple):
    """One provider, or one call of a remote module, in one root."""

    root: Root
    source: ProviderSource | ModuleSource  # a module's may hold credentials
    current: Revision | None  # None if nothing holds it, so that a fresh `init` takes the newest that is allowed
    places: tuple[VersionPlace, ...] = ()
    is_locked: bool = False
    key: str = ""  # a module's, as in the manifest
    names: frozenset[str] = frozenset()  # a provider's local names
    is_nested: bool = False  # the call is in a remote module, so only the module lock can move it
    template: str = ""  # in a stack: the folder that a unit is copied from, or the block that names a remote one
    limits: tuple[str, ...] = ()  # that call's constraint, once its module has been read

    @property
    def provider(self) -> ProviderSource | None:
        return self.source if isinstance(self.source, ProviderSource) else None

    @property
    def package(self) -> str:
        """Its source with no version and no credentials."""
        if isinstance(self.source, ProviderSource):
            return str(self.source.short)
        return public_source(str(self.source), self.root.tool).partition("?")[0]

    @property
    def name(self) -> str:
        if self.provider or self.key == UNIT_SOURCE:
            return self.package
        return ".".join(f"module.{name}" for name in self.key.split("."))

    def is_named(self, text: str) -> bool:
        """True for a provider's local name or source, and for a module call's name, key, address or source."""
        if self.provider:
            named = parse_provider_source(text)
            return text in self.names or (named is not None and named.matches(self.provider))
        if text in (self.name, self.key, self.key.rpartition(".")[2]):
            return True
        named_package = public_source(text, self.root.tool).partition("?")[0].lower()
        return named_package in (self.package.lower(), re.sub(r"(?<!:)//.*", "", self.package.lower()))


def shown(revision: Revision) -> str:
    return revision[:12] if isinstance(revision, str) else str(revision)


def uses_of(session: Session, root: Root) -> list[Use]:
    """Return the root's providers, then its modules. Nothing needs to be installed."""
    if is_stack(session.world, root.directory):
        return list(_of_stack(session, root, root.directory, {root.directory}))
    return [*_providers(session, root), *_modules(session, root)]


def _of_stack(session: Session, root: Root, folder: str, seen: set[str]) -> Iterator[Use]:
    """Yield the versioned sources of a stack's units, and what its own templates hold without a lock."""
    world = session.world
    path = os.path.join(folder, STACK_FILE)

    def sources(edited: World) -> dict[str, object]:
        file = UnitFiles(edited, folder).open(path)
        blocks = [*file.of("unit"), *file.of("stack")] if file else []
        return {f"{path}:{block.type}.{block.name}": file.value_in(block, "source") for block in blocks if file}

    def source_of_block(name: str, edited: World) -> object:
        return sources(edited).get(name)

    for name in sources(world):
        if use := _terragrunt_source(world, root, [path], partial(source_of_block, name)):
            yield use._replace(template=name)
    for template in sorted(template_folders(world, [folder]) - seen):
        seen.add(template)
        if is_stack(world, template):
            yield from _of_stack(session, root, template, seen)
        elif world.is_folder(template):
            unlocked = [use for use in uses_of(session, root._replace(directory=template)) if not use.is_locked]
            yield from (use._replace(root=root, template=template) for use in unlocked)


def own_module(session: Session, root: Root) -> Folder:
    """Return the root's own configuration. For a unit with a remote source, that is only what lies beside its file."""
    unit = session.unit(root)
    if unit and unit.local_source:
        return session.configuration(root).root.folder
    return session.loader.folder(root.tool, root.directory)


def own_folders(session: Session, root: Root) -> list[Folder]:
    folders = [own_module(session, root)]
    seen = {folders[0].path}
    for folder in folders:
        for source in filter(None, map(local_source, folder.of("module"))):
            path = session.world.real_folder(os.path.normpath(os.path.join(folder.path, source)))
            if path and path not in seen:
                seen.add(path)
                folders.append(session.loader.folder(root.tool, path))
    return folders


def constraints_on_providers(session: Session, root: Root) -> list[tuple[ProviderSource, VersionPlace]]:
    unit = session.unit(root)
    constraints = [found for folder in own_folders(session, root) for found in provider_constraints(folder)]
    return [*constraints, *(generated_constraints(unit, root.tool) if unit else ())]


def _providers(session: Session, root: Root) -> Iterator[Use]:
    folders = own_folders(session, root)
    constraints = constraints_on_providers(session, root)
    lock = read_provider_lock(session.world, root.directory)
    if lock.file.broken_at is not None:
        raise TfwrapError(f"{session.world.shown(lock.file.path)} cannot be read; restore it")
    named = [(source_of(folder, name), name) for folder in folders for name in local_names(folder)]
    for source in sorted({*lock.entries, *(source for source, _ in constraints)}):
        places = tuple(dict.fromkeys(place for each, place in constraints if each == source))
        entry = lock.entries.get(source)
        exact = next(filter(None, map(_exact_version, places)), None)
        current = _version(entry.version) if entry else exact
        names = frozenset({source.type, *(name for each, name in named if each == source)})
        yield Use(root, source, current, places, entry is not None, names=names)


def _exact_version(place: VersionPlace) -> Version | None:
    constraint = parse_constraint(place.value)
    terms = constraint.terms if constraint else ()
    return next((term.version._replace(pre=term.pre) for term in terms if term.operator == "="), None)


def _version(text: str) -> Version | None:
    return parse_version(text.partition("+")[0])


def _modules(session: Session, root: Root) -> Iterator[Use]:
    unit = session.unit(root)
    if unit and (use := _unit_source(session.world, root, unit)):
        yield use
    lock = locked_modules(session.world, root.directory)
    calls = CallReader(session.loader, own_module(session, root)).of_root()
    for call in calls:
        locked = lock.get(call.key)
        if use := _own_call(session, root, call, locked if locked and call.accepts(locked) else None):
            yield use
    own_keys = {call.key for call in calls}
    for key, locked in lock.items():
        source = parse_module_source(locked.source, root.tool)
        is_nested = any(key.startswith(f"{own}.") for own in own_keys) or (unit and unit.local_source is None)
        if source and is_nested and key not in own_keys and (current := _floating_revision(source, locked)):
            yield Use(root, source, current, is_locked=True, key=key, is_nested=True)


def _floating_revision(source: ModuleSource, locked: LockedModule) -> Revision | None:
    """Return what the lock holds a call to, if the same call could take a newer one."""
    if locked.version:
        return _version(locked.version)
    is_branch = locked.commit and not locked.tag and not (source.ref and locked.commit.startswith(source.ref))
    return locked.commit if is_branch else None


def _own_call(session: Session, root: Root, call: RemoteCall, locked: LockedModule | None) -> Use | None:
    source = call.source
    if source is None:
        return None
    use = Use(root, source, _floating_revision(source, locked) if locked else None, (), locked is not None, call.key)
    if source.kind is SourceKind.REGISTRY and call.constraint:
        place = _place_in_call(session, root, call, "version", call.constraint, Form.MODULE_CONSTRAINT)
        return place and use._replace(current=use.current or _exact_version(place), places=(place,))
    if use.current is None and (tag := version_of_tag(source.ref)):
        place = _place_in_call(session, root, call, "source", tag[1], Form.TAG)
        return place and use._replace(current=padded_version(tag[1]), places=(place,))
    return use if use.current else None


def _place_in_call(
    session: Session, root: Root, call: RemoteCall, argument: str, value: str, form: Form
) -> VersionPlace | None:
    if place := written_place(call.block.arguments[argument], value, form):
        return place
    top = own_module(session, root).path

    def value_in(world: World) -> str | None:
        loader = Loader(world)
        calls = CallReader(loader, loader.folder(root.tool, top)).of_root()
        same = next((each for each in calls if each.key == call.key), None)
        return same and (_numbers_of_ref(same.source) if form is Form.TAG else same.constraint)

    paths = [file.path for folder in own_folders(session, root) for file in folder.files]
    paths += Inputs(session.world, top, None).automatic_files()
    return traced_place(session.world, paths, value, form, value_in)


def _numbers_of_ref(source: ModuleSource | None) -> str | None:
    tag = version_of_tag(source.ref) if source else None
    return tag[1] if tag else None


def _unit_source(world: World, root: Root, unit: Unit) -> Use | None:
    def source_in(edited: World) -> object:
        return (find_unit(edited, root.directory) or unit).source

    return _terragrunt_source(world, root, unit.files.paths, source_in) if isinstance(unit.source, str) else None


def _terragrunt_source(world: World, root: Root, paths: list[str], source_in: Callable[[World], object]) -> Use | None:
    """Return the use for a `source` that Terragrunt fetches, if that names a version."""

    def read(edited: World) -> tuple[ModuleSource | None, str | None]:
        written = source_in(edited)
        if not isinstance(written, str):
            return None, None
        if match := re.fullmatch(_TERRAGRUNT_REGISTRY, written):
            host, path, version = match.groups()
            tag = version_of_tag(version)
            return parse_module_source(f"{host}/{path}".lstrip("/"), root.tool), tag[1] if tag else None
        source = parse_module_source(written, root.tool)
        return source, _numbers_of_ref(source)

    source, numbers = read(world)
    if source is None or numbers is None:
        return None
    place = traced_place(world, paths, numbers, Form.TAG, lambda edited: read(edited)[1])
    return place and Use(root, source, padded_version(numbers), (place,), key=UNIT_SOURCE)
