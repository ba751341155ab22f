"""Reading a root's remote modules: its own calls, those in its module lock, and the sources that Terragrunt fetches."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from tfwrap.base.tools import STACK_FILE
from tfwrap.base.world import World
from tfwrap.facts.inputs import Inputs
from tfwrap.facts.invocation import Invocation
from tfwrap.facts.lock import LOCK_FILE, LockedModule, locked_modules
from tfwrap.facts.module_calls import CallReader, RemoteCall
from tfwrap.facts.terragrunt_unit import find_unit
from tfwrap.facts.terragrunt_values import UnitFiles
from tfwrap.facts.version_places import (
    Form,
    VersionPlace,
    padded_version,
    place_of_computed,
    traced_place,
    version_of_tag,
    written_place,
)
from tfwrap.language.blocks import Argument
from tfwrap.language.module_source import ModuleSource, SourceKind, parse_module_source
from tfwrap.language.tree import Loader
from tfwrap.project.ownership import is_own, own_folders, own_module
from tfwrap.project.session import Root, Session
from tfwrap.versions.providers import exact_version
from tfwrap.versions.subjects import UNIT_SOURCE, ModuleSubject, Revision, version_in

_TERRAGRUNT_REGISTRY = r"tfr://([^/]*)/([^?]+)\?version=([^&]+)"


def read_modules(session: Session, root: Root, plan: Invocation | None = None) -> Iterator[ModuleSubject]:
    """Yield every remote module that the root's files name. `plan` may give the variables that a source uses."""
    world = session.world
    unit = session.unit(root)
    if unit and unit.source_argument and isinstance(unit.source, str) and not unit.local_source:
        yield _fetched_by_terragrunt(world, root, unit.source_argument, unit.files.paths, partial(_unit_source, root))
    lock = locked_modules(world, root.directory)
    lock_path = os.path.realpath(os.path.join(root.directory, LOCK_FILE))
    calls = {call.key: call for call in CallReader(session.loader, own_module(session, root), plan).of_root()}
    for key, call in calls.items():
        locked = lock[key] if key in lock and call.accepts(lock[key]) else None
        yield replace(_called(session, root, call, locked, plan), lock_path=lock_path if locked else "")
    for key, locked in lock.items():
        is_nested = any(key.startswith(f"{own}.") for own in calls) or (unit and unit.local_source is None)
        if is_nested and key not in calls:
            source = parse_module_source(locked.source, root.tool)
            current = _floating_revision(source, locked)
            yield ModuleSubject(root=root, current=current, lock_path=lock_path, key=key, source=source, locked=locked)


def read_stack_sources(world: World, root: Root, folder: str) -> Iterator[ModuleSubject]:
    """Yield the remote templates that the stack in a folder names."""
    path = os.path.join(folder, STACK_FILE)

    def sources(edited: World) -> dict[str, tuple[Argument, object]]:
        file = UnitFiles(edited, folder).open(path)
        blocks = [*file.of("unit"), *file.of("stack")] if file else []
        return {
            f"{block.type}.{block.name}": (block.arguments["source"], file.value_in(block, "source"))
            for block in blocks
            if file and "source" in block.arguments
        }

    def source_of_block(name: str, edited: World) -> object:
        _, value = sources(edited).get(name, (None, None))
        return value

    for name, (argument, value) in sources(world).items():
        if isinstance(value, str) and not value.startswith((".", os.sep)):
            subject = _fetched_by_terragrunt(world, root, argument, [path], partial(source_of_block, name))
            yield replace(subject, template=f"{path}:{name}")


def _floating_revision(source: ModuleSource | None, locked: LockedModule) -> Revision | None:
    """Return what the lock holds a call to, if the same call could take a newer one."""
    if locked.version:
        return version_in(locked.version)
    names_commit = source is not None and source.ref and locked.commit.startswith(source.ref)
    return locked.commit if locked.commit and not locked.tag and not names_commit else None


def _called(
    session: Session, root: Root, call: RemoteCall, locked: LockedModule | None, plan: Invocation | None
) -> ModuleSubject:
    source = call.source
    current = _floating_revision(source, locked) if locked else None
    place = None
    if source and source.kind is SourceKind.REGISTRY and call.constraint:
        place = _place_in_call(session, root, call, plan, call.constraint, Form.MODULE_CONSTRAINT)
        current = current or exact_version(place)
    elif current is None and (numbers := _numbers_of_ref(source)):
        place = _place_in_call(session, root, call, plan, numbers, Form.TAG)
        current = padded_version(numbers)
    places = (place._replace(is_own=place.is_own and is_own(session.world, root, place.path)),) if place else ()
    return ModuleSubject(
        root=root, current=current, places=places, key=call.key, source=source, call=call, locked=locked
    )


def _place_in_call(
    session: Session, root: Root, call: RemoteCall, plan: Invocation | None, value: str, form: Form
) -> VersionPlace:
    argument = call.block.arguments["source" if form is Form.TAG else "version"]
    if place := written_place(argument, value, form):
        return place
    top = own_module(session, root).path

    def value_in(world: World) -> str | None:
        loader = Loader(world)
        calls = CallReader(loader, loader.folder(root.tool, top), plan).of_root()
        same = next((each for each in calls if each.key == call.key), None)
        return same and (_numbers_of_ref(same.source) if form is Form.TAG else same.constraint)

    paths = [file.path for folder in own_folders(session, root) for file in folder.files]
    paths += Inputs(session.world, top, None).automatic_files()
    paths += [os.path.join(top, name) for name in plan.values("var-file")] if plan else []
    return traced_place(session.world, paths, value, form, value_in) or place_of_computed(argument, value, form)


def _numbers_of_ref(source: ModuleSource | None) -> str | None:
    tag = version_of_tag(source.ref) if source else None
    return tag[1] if tag else None


def _unit_source(root: Root, world: World) -> object:
    unit = find_unit(world, root.directory)
    return unit and unit.source


def _fetched_by_terragrunt(
    world: World, root: Root, argument: Argument, paths: list[str], source_in: Callable[[World], object]
) -> ModuleSubject:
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
    if numbers is None:
        return ModuleSubject(root=root, current=None, key=UNIT_SOURCE, source=source)
    place = traced_place(world, paths, numbers, Form.TAG, lambda edited: read(edited)[1])
    places = (place or place_of_computed(argument, numbers, Form.TAG),)
    return ModuleSubject(root=root, current=padded_version(numbers), places=places, key=UNIT_SOURCE, source=source)
