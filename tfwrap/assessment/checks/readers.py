"""The roots in a repository that read another root's state through terraform_remote_state."""

import os
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

from tfwrap.assessment.assessments import ReadingRoot
from tfwrap.base.errors import TfwrapError
from tfwrap.base.world import repository_top
from tfwrap.facts.backends import partial
from tfwrap.facts.backends.objects import remote_states
from tfwrap.facts.backends.record import read_backend_record
from tfwrap.facts.backends.settings import BackendSettings, BackendUse, Container
from tfwrap.facts.backends.uses import backend_uses
from tfwrap.facts.inputs import Inputs
from tfwrap.facts.invocation import Invocation
from tfwrap.facts.state_formats import Release
from tfwrap.language.evaluate import Evaluator
from tfwrap.language.syntax import Node, Reference, Template
from tfwrap.language.tree import data_folder
from tfwrap.language.values import UNKNOWN
from tfwrap.project.choosing import predict_release
from tfwrap.project.git import configured_folders
from tfwrap.project.ownership import surroundings
from tfwrap.project.rehearser import Rehearser
from tfwrap.project.roots import roots_under
from tfwrap.project.run_settings import known_workspaces
from tfwrap.project.session import Root, Session
from tfwrap.rehearsal.backend import settings_beside_block

_DEPTH_OUTSIDE_REPOSITORY = 3
# The settings that say which state is meant, with the value of each that may be left out.
_IDENTITY: dict[str, dict[str, Any]] = {
    "azurerm": {"storage_account_name": UNKNOWN, "container_name": UNKNOWN, "key": UNKNOWN},
    "consul": {"path": UNKNOWN},
    "cos": {"bucket": UNKNOWN, "prefix": "", "key": "terraform.tfstate"},
    "gcs": {"bucket": UNKNOWN, "prefix": ""},
    "http": {"address": UNKNOWN},
    "kubernetes": {"secret_suffix": UNKNOWN, "namespace": "default"},
    "local": {"path": "terraform.tfstate"},
    "oci": {"namespace": UNKNOWN, "bucket": UNKNOWN, "key": "terraform.tfstate"},
    "oss": {"bucket": UNKNOWN, "prefix": "env:", "key": "terraform.tfstate"},
    "pg": {"schema_name": "terraform_remote_state"},
    "remote": {"organization": UNKNOWN, "workspaces": UNKNOWN},
    "s3": {"bucket": UNKNOWN, "key": UNKNOWN},
}


class Likeness(Enum):
    NO = auto()
    MAYBE = auto()
    YES = auto()


class StateLocation(NamedTuple):
    backend: str
    identity: Mapping[str, Any]  # each a string, or UNKNOWN


class RemoteRead(NamedTuple):
    root: Root
    release: Release
    location: StateLocation


class Readers:
    """Finds who reads a root's state. Each repository is searched once."""

    def __init__(self, rehearser: Rehearser) -> None:
        self._rehearser = rehearser
        self._session = rehearser.session
        self._reads: dict[str, list[RemoteRead]] = {}

    def of(self, producer: Root) -> list[ReadingRoot]:
        shown = self._session.world.shown
        reads = [read for read in self._near(producer) if read.root.directory != producer.directory]
        settings = self._rehearser.settings(producer)
        inits = map(settings.init, known_workspaces(settings)) if reads else ()
        locations = [location for init in inits for location in _state_locations(self._session, producer, init)]
        readers: dict[Root, ReadingRoot] = {}
        for read in reads:
            matches = {_same_state(location, read.location) for location in locations}
            is_certain = Likeness.YES in matches
            if is_certain or (Likeness.MAYBE in matches and read.root not in readers):
                name = shown(read.root.directory)
                readers[read.root] = ReadingRoot(name, read.release, shown(producer.directory), is_certain)
        return list(readers.values())

    def _near(self, root: Root) -> list[RemoteRead]:
        """Outside a repository the folder above may hold anything, so the search is kept short."""
        top = surroundings(self._session.world, root.directory)
        if top not in self._reads:
            depth = None if repository_top(top) == top else _DEPTH_OUTSIDE_REPOSITORY
            roots = roots_under(self._session, [top], None, depth, configured_folders(self._session.world, top))
            self._reads[top] = _reads_in(self._session, roots)
        return self._reads[top]


def _reads_in(session: Session, roots: list[Root]) -> list[RemoteRead]:
    reads = []
    for root in roots:
        config = session.configuration(root)
        if not config.mentions(b"terraform_remote_state"):
            continue
        try:
            release = Release(root.tool, predict_release(session, root).version)
        except TfwrapError:
            continue  # it runs no release, so none of its runs can be broken
        inputs = None if session.unit(root) else Inputs(session.world, root.directory, None)
        evaluator = Evaluator(config, inputs)
        for use in remote_states(evaluator):
            reads.append(RemoteRead(root, release, _location(use, evaluator, root.directory)))
    return reads


def _state_locations(session: Session, root: Root, init: Invocation) -> Iterator[StateLocation]:
    """Yield each place where this root may keep its state."""
    directory = root.directory
    evaluator = Evaluator(session.configuration(root), None)
    storage = evaluator.root.folder.storage
    unit = session.unit(root)
    given = unit and unit.given_backend
    if given:
        if isinstance(given.type, str):
            is_known = isinstance(given.settings, dict)
            yield _identified(given.type, given.settings if is_known else {}, is_known, directory)
    elif storage is None:
        yield _identified("local", {}, True, directory)
    elif storage.type == "cloud" or storage.name == "remote":
        names = [block.literal("name") for block in storage.children("workspaces")]
        settings = {"organization": storage.literal("organization"), "workspaces": next(iter(names), None)}
        yield _identified("remote", settings, False, directory)
    else:
        block = BackendSettings(Container.BLOCK, storage, evaluator.root)
        record = read_backend_record(session.world, data_folder(session.world, directory))
        if init.values("backend-config"):
            uses = [partial.as_given_to_init(block, init, session.world)]
        elif record and settings_beside_block(record, storage):
            uses = [partial.as_recorded(block, session.world)]
        else:
            uses = [use for use in backend_uses(evaluator, session.world, None) if use.reader is None]
        for use in uses:
            yield _location(use, evaluator, directory)


def _location(use: BackendUse, evaluator: Evaluator, directory: str) -> StateLocation:
    backend = use.parts[0].backend
    settings = {}
    for part in use.parts:
        for name, argument in part.settings.items():
            if name in _IDENTITY.get(backend, ()):
                value = evaluator.value(argument.expression, part.scope)
                if value is UNKNOWN and backend == "local":
                    value = _path_value(argument.expression, evaluator, part, directory)
                settings[name] = value.get("name") if isinstance(value, dict) else value
    return _identified(backend, settings, use.complete, directory)


def _path_value(node: Node, evaluator: Evaluator, part: BackendSettings, directory: str) -> Any:
    """The evaluator does not know `path.module`, with which the path of a local state usually starts."""
    if isinstance(node, Reference) and node.names == ("path", "module"):
        return part.scope.folder.path
    if isinstance(node, Reference) and node.names in (("path", "root"), ("path", "cwd")):
        return directory
    if isinstance(node, Template) and node.plain:
        pieces = [_path_value(piece, evaluator, part, directory) for piece in node.parts]
        return "".join(pieces) if all(isinstance(piece, str) for piece in pieces) else UNKNOWN
    return evaluator.value(node, part.scope)


def _identified(backend: str, settings: Mapping[str, Any], complete: bool, directory: str) -> StateLocation:
    identity: dict[str, Any] = {}
    for name, default in _IDENTITY.get(backend, {"": UNKNOWN}).items():
        value = settings.get(name, default if complete else UNKNOWN)
        if not isinstance(value, str):
            identity[name] = UNKNOWN
        elif backend == "local":
            identity[name] = _without_workspace(os.path.realpath(os.path.join(directory, value)))
        else:
            identity[name] = _without_prefix(value.strip("/"))
    return StateLocation(backend, identity)


def _without_workspace(path: str) -> str:
    """DIR/terraform.tfstate.d/NAME/terraform.tfstate belongs to the root that has DIR/terraform.tfstate."""
    folder, found, _ = path.partition(os.sep + "terraform.tfstate.d" + os.sep)
    return os.path.join(folder, "terraform.tfstate") if found else path


def _without_prefix(key: str) -> str:
    """S3 keeps a workspace's state at env:/NAME/KEY, and readers often name that key."""
    if key.startswith("env:/"):
        return key.split("/", 2)[-1]
    return key


def _same_state(first: StateLocation, second: StateLocation) -> Likeness:
    if first.backend != second.backend:
        return Likeness.NO
    match = Likeness.YES
    for name, value in first.identity.items():
        other = second.identity[name]
        if value is UNKNOWN or other is UNKNOWN:
            match = Likeness.MAYBE
        elif value != other:
            return Likeness.NO
    return match
