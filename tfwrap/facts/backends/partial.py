"""The root module's own backend: its block, and what `-backend-config` adds to it."""

import os

from tfwrap.base.world import World
from tfwrap.facts.backends.record import read_backend_record
from tfwrap.facts.backends.settings import BackendSettings, BackendUse, Container
from tfwrap.facts.invocation import Invocation
from tfwrap.language.blocks import Block, File
from tfwrap.language.bodies import file_body
from tfwrap.language.evaluate import Scope
from tfwrap.language.tree import data_folder

_SUFFIX = ".tfbackend"
_BACKEND_TYPES = frozenset(
    "artifactory atlas azure azurerm consul cos etcd etcdv3 gcs http kubernetes local manta oci oss pg remote s3 "
    "swift".split()
)


def as_given_to_init(block: BackendSettings, invocation: Invocation, world: World) -> BackendUse:
    parts = [block]
    complete = True
    for given in invocation.values("backend-config"):
        name, equals, value = given.partition("=")
        if equals:
            parts.append(_made_up(Container.FLAG, block, {name: value}))
        elif given:
            from_file = read_backend_file(os.path.join(invocation.directory, given), block.backend, block.scope, world)
            if from_file:
                parts.append(from_file)
            else:
                complete = False
    return BackendUse(tuple(parts), complete)


def as_recorded(block: BackendSettings, world: World) -> BackendUse:
    """Complete the block with the settings that `init` recorded in the data directory."""
    added = {}
    for name, value in recorded_settings(world, block.scope.folder.path, block.backend).items():
        if value not in (None, []) and name not in block.settings:
            added[name] = value
    return BackendUse((block, _made_up(Container.RECORDED, block, added)), complete=True)


def recorded_settings(world: World, root: str, backend: str) -> dict[str, object]:
    """Return what the last `init` recorded, if it started a backend of this type."""
    record = read_backend_record(world, data_folder(world, root))
    return record.settings_for(backend) if record else {}


def with_files_beside(block: BackendSettings, world: World) -> list[BackendUse]:
    """Complete the block with each `*.tfbackend` file in turn, for when there is no command to go by."""
    root = block.scope.folder.path
    uses = []
    for name in world.names(root, (_SUFFIX,)):
        # The usual name is NAME.TYPE.tfbackend.
        named_type = name.removesuffix(_SUFFIX).rpartition(".")[-1]
        if name.startswith(".") or (named_type in _BACKEND_TYPES and named_type != block.backend):
            continue
        if from_file := read_backend_file(os.path.join(root, name), block.backend, block.scope, world):
            uses.append(BackendUse((block, from_file), complete=True))
    return uses or [BackendUse((block,), complete=True)]


def read_backend_file(path: str, backend: str, scope: Scope, world: World) -> BackendSettings | None:
    """Read a file of backend settings. None if it is unusable, which the binary reports, or is a pipe."""
    source = world.read_if_possible(path)
    if source is None:
        return None
    file = File(path, source)
    body = file_body(file)
    if body is None:
        return None
    block = Block(file, ("backend", (backend,), 0, len(source), *body))
    return BackendSettings(Container.FILE, block, scope)


def _made_up(container: Container, block: BackendSettings, values: dict[str, object]) -> BackendSettings:
    import json

    source = b""
    spans = {}
    for name, value in values.items():
        if container is Container.FLAG and value in ("true", "false"):
            value = value == "true"
        text = json.dumps(value).replace("${", "$${").replace("%{", "%%{").encode()
        spans[name] = (len(source), len(source), len(source) + len(text))
        source += text
    body = Block(File("settings.json", source), ("backend", (block.backend,), 0, len(source), spans, []))
    return BackendSettings(container, body, block.scope)
