"""A state, from whatever source, and where the current workspace keeps one on this machine."""

import os
import re
from collections.abc import Iterator
from enum import Enum
from functools import cache, cached_property
from typing import Any, NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.versions import Version, parse_version
from tfwrap.base.world import World
from tfwrap.facts.backends.record import read_backend_record
from tfwrap.facts.invocation import Invocation
from tfwrap.language.literals import normalized
from tfwrap.language.tree import Configuration, data_folder
from tfwrap.objects.address import Address, Dialect, Key, Step, parse, with_key

MAX_STATE_BYTES = 512 * 2**20
_HEAD_BYTES = 4096  # every release writes its version within these
# Every other command ignores -state unless the backend is local.
_EDIT_THE_NAMED_FILE = ("state rm", "state mv", "state replace-provider")
_WRITER = rb'"terraform_version"\s*:\s*"([\w.-]+)"'


class Obstacle(Enum):
    """Why a state could not be read. The value finishes "the state could not be read: ..."."""

    NOT_LOCAL = "it is not a local file, and no binary was run to fetch it"
    ENCRYPTED = "it is encrypted"
    PIPE = "-state names a pipe or a device, which only the binary may read"
    MALFORMED = "it is not in a format that tfwrap knows"
    TOO_LARGE = "it is larger than 512 MiB"
    DENIED = "the file cannot be opened"
    SLOW = "the backend did not answer in time"
    REFUSED = "`state pull` failed"


class StateUnavailable(TfwrapError):
    def __init__(self, obstacle: Obstacle, detail: str = "") -> None:
        explanation = f"the state could not be read: {obstacle.value}"
        super().__init__(f"{explanation} ({detail})" if detail else explanation)
        self.obstacle = obstacle


class Instance(NamedTuple):
    """One object. A resource instance has at most one that is not deposed."""

    key: Key
    attributes: dict[str, Any]  # flat, as "tags.Name", in what 0.11 wrote
    status: str  # "tainted", or ""
    deposed: str  # the key of a deposed object, or ""
    dependencies: list[str]  # resource addresses with no keys, as "module.a.null_resource.b"
    create_before_destroy: bool
    provider: str
    raw: dict[str, Any]  # as stored, for the fields that are not named here


class Resource(NamedTuple):
    """A resource in one instance of a module."""

    address: Address  # with the keys of its modules, and none of its own
    mode: str  # "managed" or "data"
    type: str
    name: str
    provider: str  # as 'module.a.provider["registry.terraform.io/hashicorp/null"].alias'
    instances: list[Instance]

    @property
    def keys(self) -> set[Key]:
        """The keys of the instances that have a current object."""
        return {instance.key for instance in self.instances if not instance.deposed}

    @property
    def addresses(self) -> list[Address]:
        """The address of each of `instances`."""
        return [with_key(self.address, instance.key) for instance in self.instances]


class State:
    """A state, parsed on first use. Each property but `writer` may raise StateUnavailable."""

    def __init__(self, data: bytes, *, pulled: bool = False) -> None:
        """No bytes are an empty state, as they are to the binary. `pulled` is for the output of `state pull`."""
        self._data = data
        self.pulled = pulled

    @property
    def writer(self) -> Version | None:
        """The release that wrote it. `state pull` prints its own release in that place, so there it is None."""
        match = re.search(_WRITER, self._data[:_HEAD_BYTES])
        if self.pulled or match is None:
            return None
        return parse_version(match.group(1).decode())

    @property
    def encrypted(self) -> bool:
        return b'"encrypted_data"' in self._data[:_HEAD_BYTES] and "encrypted_data" in self._document

    @cached_property
    def resources(self) -> list[Resource]:
        """The resources that have an object."""
        if "modules" in self._plain:
            found = _legacy_resources(_objects(self._plain, "modules"))
        else:
            found = map(_resource, _objects(self._plain, "resources"))
        return [resource for resource in found if resource.instances]

    @property
    def check_results(self) -> list[dict[str, Any]]:
        """The stored results of checks, each with "object_kind", "config_addr", "status" and "objects"."""
        return _objects(self._plain, "check_results")

    @cached_property
    def _document(self) -> dict[str, Any]:
        if not self._data or self._data.isspace():
            return {}
        import json

        try:
            document = json.loads(self._data)  # with no limit on depth of ours, as a resource's values have none
        except (ValueError, RecursionError):
            raise StateUnavailable(Obstacle.MALFORMED) from None
        if not isinstance(document, dict):
            raise StateUnavailable(Obstacle.MALFORMED)
        if "encrypted_data" not in document and document.get("version") not in (1, 2, 3, 4):
            raise StateUnavailable(Obstacle.MALFORMED)
        return document

    @property
    def _plain(self) -> dict[str, Any]:
        if "encrypted_data" in self._document:
            raise StateUnavailable(Obstacle.ENCRYPTED)
        return self._document


def _field(holder: dict[str, Any], name: str, kind: type) -> Any:
    """Return a field of the expected type. An absent field is an empty one."""
    value = holder.get(name)
    if value is None:
        return kind()
    if not isinstance(value, kind):
        raise StateUnavailable(Obstacle.MALFORMED)
    return value


def _list_of(holder: dict[str, Any], name: str, kind: type) -> list[Any]:
    values: list[Any] = _field(holder, name, list)
    for value in values:
        if not isinstance(value, kind):
            raise StateUnavailable(Obstacle.MALFORMED)
    return values


def _objects(holder: dict[str, Any], name: str) -> list[dict[str, Any]]:
    return _list_of(holder, name, dict)


def _resource(stored: dict[str, Any]) -> Resource:
    provider = _field(stored, "provider", str)
    mode, type_, name = (_field(stored, field, str) for field in ("mode", "type", "name"))
    address = (*_module_address(_field(stored, "module", str)), _step(mode, type_, name))
    instances = [_instance(instance, provider) for instance in _objects(stored, "instances")]
    return Resource(address, mode, type_, name, provider, instances)


@cache
def _module_address(text: str) -> Address:
    address = parse(text, Dialect()) if text else ()
    if address is None or any(step.kind != "module" for step in address):
        raise StateUnavailable(Obstacle.MALFORMED)
    return address


def _step(mode: str, type_: str, name: str) -> Step:
    return Step("resource" if mode == "managed" else mode, f"{type_}.{name}")


def _instance(stored: dict[str, Any], resource_provider: str) -> Instance:
    key = stored.get("index_key")
    if key is not None and not isinstance(key, int | str):
        raise StateUnavailable(Obstacle.MALFORMED)
    return Instance(
        key=normalized(key) if isinstance(key, str) else key,
        attributes=_field(stored, "attributes", dict) or _field(stored, "attributes_flat", dict),
        status=_field(stored, "status", str),
        deposed=_field(stored, "deposed", str),
        dependencies=_list_of(stored, "dependencies", str),
        create_before_destroy=bool(stored.get("create_before_destroy")),
        provider=_field(stored, "provider", str) or resource_provider,  # OpenTofu's may differ by instance
        raw=stored,
    )


def _legacy_resources(modules: list[dict[str, Any]]) -> Iterator[Resource]:
    """Yield the resources of a state from before 0.12, which held instances under names such as "TYPE.NAME.0"."""
    for module in modules:
        calls = _list_of(module, "path", str)[1:]
        path = [Step("module", call) for call in calls]
        by_name = _field(module, "resources", dict)
        resources: dict[tuple[str, str, str], Resource] = {}
        for full_name in by_name:
            match = re.fullmatch(r"(data\.)?([^.]+)\.([^.]+)(?:\.([0-9]+))?", full_name)
            if match is None:
                raise StateUnavailable(Obstacle.MALFORMED)
            is_data, type_, name, index = match.groups()
            mode = "data" if is_data else "managed"
            instance = _legacy_instance(_field(by_name, full_name, dict), int(index) if index else None)
            empty = Resource((*path, _step(mode, type_, name)), mode, type_, name, instance.provider, [])
            resources.setdefault((mode, type_, name), empty).instances.append(instance)
        yield from resources.values()


def _legacy_instance(stored: dict[str, Any], key: int | None) -> Instance:
    primary = _field(stored, "primary", dict)
    return Instance(
        key=key,
        attributes=_field(primary, "attributes", dict),
        status="tainted" if primary.get("tainted") else "",
        deposed="",
        dependencies=[],  # its depends_on is relative to the module, and names modules too
        create_before_destroy=False,
        provider=_field(stored, "provider", str),
        raw=stored,
    )


def local_state(config: Configuration, invocation: Invocation | None, world: World) -> State | None:
    """Read the state, or return None if it is not a local file. One that is not there yet is empty."""
    path = local_state_path(config, invocation, world)
    if path is None:
        return None
    if world.signature(path) is not None and not world.is_file(path):
        raise StateUnavailable(Obstacle.PIPE)
    if os.path.normpath(path).startswith(("/dev/fd/", "/dev/stdin", "/proc/self/")):
        raise StateUnavailable(Obstacle.PIPE)  # on some systems, reading one moves the binary's place in it
    try:
        if world.is_file(path) and os.path.getsize(path) > MAX_STATE_BYTES:
            raise StateUnavailable(Obstacle.TOO_LARGE)
        return State(world.read(path, MAX_STATE_BYTES) or b"")
    except OSError as error:
        raise StateUnavailable(Obstacle.DENIED, error.strerror or "") from None


def local_state_path(config: Configuration, invocation: Invocation | None, world: World) -> str | None:
    """Where the state is, or would be. None when it is remote, or we cannot tell."""
    root = config.root.folder.path
    named = invocation.values("state") if invocation else []
    named_path = os.path.join(root, named[-1]) if named and named[-1] else None
    if named_path and invocation and invocation.subcommand in _EDIT_THE_NAMED_FILE:
        return named_path
    settings = _local_backend_settings(config, world)
    if settings is None:
        return None
    if named_path:
        return named_path
    try:
        workspace = current_workspace(world, root)
    except OSError:
        return None
    if workspace == "default":
        return os.path.join(root, settings.get("path") or "terraform.tfstate")
    return os.path.join(root, settings.get("workspace_dir") or "terraform.tfstate.d", workspace, "terraform.tfstate")


def _local_backend_settings(config: Configuration, world: World) -> dict[str, Any] | None:
    folder = config.root.folder
    storage = folder.storage
    if folder.problems or (storage and (storage.type, storage.name) != ("backend", "local")):
        return None
    record = read_backend_record(world, data_folder(world, folder.path))  # it includes any -backend-config
    if record is None or record.type not in ("local", ""):
        return None
    if storage is None:
        return record.config
    settings = record.config if record.type else {name: storage.literal(name) for name in storage.arguments}
    if all(isinstance(settings.get(name), str) for name in storage.arguments):
        return settings
    return None


def current_workspace(world: World, root: str) -> str:
    chosen = world.read(os.path.join(data_folder(world, root), "environment")) or b""
    return world.env("TF_WORKSPACE") or os.fsdecode(chosen).strip() or "default"


def state_writer(path: str | None, world: World) -> Version | None:
    """Return the release that wrote a state file, reading only its start."""
    if path is None or not world.is_file(path):
        return None
    try:
        with open(path, "rb") as file:
            return State(file.read(_HEAD_BYTES)).writer
    except OSError:
        return None
