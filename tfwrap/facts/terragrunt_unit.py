"""A Terragrunt unit, as far as its files tell without running Terragrunt."""

import glob
import os
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from tfwrap.base.tools import Tool
from tfwrap.base.world import World, upwards
from tfwrap.language.blocks import Argument, Block, File
from tfwrap.language.folder import Folder, fill_in, read_folder
from tfwrap.language.syntax import FunctionCall, Literal, Node, Object, Reference, Template, Tuple
from tfwrap.language.tree import Configuration, Loader
from tfwrap.language.values import UNKNOWN

UNIT_FILE = "terragrunt.hcl"
CACHE_FOLDER = ".terragrunt-cache"
_COPY_MARK = ".terragrunt-module-manifest"  # in the folder that Terragrunt copies a unit to
_BOM = b"\xef\xbb\xbf"
# The outline of a file leaves out its top-level arguments, so the file is read as the body of a block.
_OPENING = b"unit {\n"
_MOST_STEPS = 10_000


class Written(NamedTuple):
    """An argument of a Terragrunt file, and where its value is in that file."""

    path: str
    line: int
    start: int
    end: int
    value: Any


class _Part(NamedTuple):
    """The unit's own file, or one that it includes."""

    path: str
    body: Block
    shift: int  # what to add to an offset in `body` to get one in the file


def repository_top(directory: str) -> str | None:
    for folder in upwards(directory):
        if os.path.lexists(os.path.join(folder, ".git")):
            return folder
    return None


def find_unit(world: World, directory: str) -> "Unit | None":
    """None also in Terragrunt's copy of a unit, where the binary runs on ordinary files."""
    if not world.is_file(os.path.join(directory, UNIT_FILE)):
        return None
    if CACHE_FOLDER in directory.split(os.sep) or world.is_file(os.path.join(directory, _COPY_MARK)):
        return None
    return Unit(world, directory)


class Unit:
    def __init__(self, world: World, directory: str) -> None:
        self.world = world
        self.directory = directory
        self.path = os.path.join(directory, UNIT_FILE)
        self._own = _read_part(world, self.path)
        self._locals: dict[tuple[str, str], Any] = {}
        self._steps = 0
        self._includes: dict[str, _Part] = {}
        if self._own:
            self._read_includes(self._own)

    def _read_includes(self, own: _Part) -> None:
        for block in own.body.children("include"):
            path = self._argument_value(block, "path", own)
            if not isinstance(path, str):
                continue
            part = _read_part(self.world, os.path.normpath(os.path.join(self.directory, path)))
            if part:
                self._includes[block.name] = part
        self._locals.clear()  # some could not be worked out without the includes

    @property
    def included_paths(self) -> list[str]:
        return [part.path for part in self._includes.values()]

    @property
    def _parts(self) -> list[_Part]:
        """The one that wins first."""
        if self._own is None:
            return []
        return [self._own, *reversed(self._includes.values())]

    def _blocks(self, type_: str) -> Iterator[tuple[Block, _Part]]:
        for part in self._parts:
            for block in part.body.children(type_):
                yield block, part

    def setting(self, name: str) -> Written | None:
        """A top-level argument, such as `terraform_binary`."""
        for part in self._parts:
            argument = part.body.arguments.get(name)
            if argument:
                return self._written(argument, part)
        return None

    def _written(self, argument: Argument, part: _Part) -> Written:
        value = self._value(argument.expression, part)
        line = argument.place.line - _OPENING.count(b"\n")
        return Written(part.path, line, argument.value_start + part.shift, argument.end + part.shift, value)

    @cached_property
    def source(self) -> Any:
        """The text of `terraform.source`, UNKNOWN, or None if the unit is its own module."""
        if self._own is None:
            return UNKNOWN
        for block, part in self._blocks("terraform"):
            if "source" in block.arguments:
                return self._argument_value(block, "source", part)
        if len(self._own.body.children("include")) > len(self._includes):
            return None if self.world.names(self.directory, (".tf", ".tofu")) else UNKNOWN
        return None

    @property
    def runs_something(self) -> bool:
        """False for a terragrunt.hcl that only holds settings for the units beneath it."""
        return self.source is not None or bool(self._includes)

    @cached_property
    def local_source(self) -> str | None:
        if not isinstance(self.source, str) or "::" in self.source or "://" in self.source:
            return None
        return self.world.real_folder(os.path.normpath(os.path.join(self.directory, self.source)))

    @cached_property
    def working_folder(self) -> str | None:
        """Where Terragrunt last ran the binary for this unit."""
        cache = os.path.join(self.directory, CACHE_FOLDER)
        marks = []
        for depth in range(2, 8):  # two hashes, then the path after the source's `//`
            marks += glob.glob(os.path.join(glob.escape(cache), *["*"] * depth, _COPY_MARK))
        if not marks:
            return None
        # Each subfolder that was copied has a mark of its own.
        folders = {os.path.dirname(mark) for mark in marks}
        tops = [folder for folder in folders if os.path.dirname(folder) not in folders]
        return max(tops, key=lambda folder: os.path.getmtime(os.path.join(folder, _COPY_MARK)))

    @property
    def module_folder(self) -> str | None:
        """Where the unit's root module can be read. None for a remote one that Terragrunt has not fetched."""
        if self.source is None:
            return self.directory
        return self.local_source or self.working_folder

    @cached_property
    def dependencies(self) -> list[str | None]:
        """The folders of the units that this one needs. None stands for one that cannot be worked out."""
        paths = []
        for block, part in self._blocks("dependency"):
            paths.append(self._argument_value(block, "config_path", part))
        for block, part in self._blocks("dependencies"):
            listed = self._argument_value(block, "paths", part)
            paths += listed if isinstance(listed, list) else [UNKNOWN]
        folders: list[str | None] = []
        for path in paths:
            if isinstance(path, str):
                folders.append(os.path.realpath(os.path.join(self.directory, path.removesuffix(UNIT_FILE))))
            else:
                folders.append(None)
        return folders

    @property
    def backend(self) -> tuple[Any, Any] | None:
        """The type and the settings in `remote_state`. Either may be UNKNOWN."""
        for block, part in self._blocks("remote_state"):
            return self._argument_value(block, "backend", part), self._argument_value(block, "config", part)
        return None

    @property
    def local_state_path(self) -> str | None:
        """Where the default workspace's state would be, if that is a file on this machine."""
        match self.backend:
            case ("local", {"path": str(path)}):
                return os.path.join(self.working_folder or self.directory, path)
            case None:
                return os.path.join(self.working_folder or self.directory, "terraform.tfstate")
        return None

    def configuration(self, loader: Loader, tool: Tool) -> Configuration:
        if self.local_source is None or self.local_source == self.directory:
            return loader.load(tool, self.module_folder or self.directory)
        if not self.world.names(self.directory, tool.suffixes):
            return loader.load(tool, self.local_source)
        return _MergingLoader(self.world, self.local_source, self.directory).load(tool, self.local_source)

    def _argument_value(self, block: Block, name: str, part: _Part) -> Any:
        argument = block.arguments.get(name)
        return self._value(argument.expression, part) if argument else UNKNOWN

    def _value(self, node: Node, part: _Part) -> Any:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            return UNKNOWN
        if isinstance(node, Literal):
            return UNKNOWN if "\0" in str(node.value) else node.value  # no path may hold a NUL
        if isinstance(node, Reference):
            return self._reference(node.names, part)
        if isinstance(node, Object):
            return {name: self._value(member, part) for name, member in node.named_members().items()}
        values = [self._value(inner, part) for inner in node.parts]
        if isinstance(node, Tuple):
            return values
        if not all(isinstance(value, str) and len(value) < 4096 for value in values):
            return UNKNOWN
        if isinstance(node, Template) and node.plain:
            return "".join(values)
        if isinstance(node, FunctionCall):
            return self._call(node.name, values, part)
        return UNKNOWN

    def _reference(self, names: tuple[str, ...], part: _Part) -> Any:
        match names:
            case ("local", name, *members):
                value = self._local(name, part)
            case ("include", label, "locals", name, *members) if label in self._includes:
                value = self._local(name, self._includes[label])
            case _:
                return UNKNOWN
        for member in members:
            value = value.get(member, UNKNOWN) if isinstance(value, dict) else UNKNOWN
        return value

    def _local(self, name: str, part: _Part) -> Any:
        key = part.path, name
        if key not in self._locals:
            self._locals[key] = UNKNOWN  # which is what a cycle back to it finds
            for block in part.body.children("locals"):
                if name in block.arguments:
                    self._locals[key] = self._argument_value(block, name, part)
        return self._locals[key]

    def _call(self, name: str, arguments: list[str], part: _Part) -> Any:
        match name, arguments:
            case ("get_terragrunt_dir" | "get_original_terragrunt_dir", []):
                return self.directory
            case ("dirname", [path]):
                return os.path.dirname(path)
            case ("basename", [path]):
                return os.path.basename(path)
            case ("find_in_parent_folders", _):
                return self._find_above(*arguments[:2])
            case ("get_repo_root" | "get_path_to_repo_root" | "get_path_from_repo_root", []):
                return self._repository_path(name)
        parent = self._parent_folder(arguments, part)
        if parent and name == "get_parent_terragrunt_dir":
            return parent
        if parent and name == "path_relative_to_include":
            return os.path.relpath(self.directory, parent).replace(os.sep, "/")
        if parent and name == "path_relative_from_include":
            return os.path.relpath(parent, self.directory).replace(os.sep, "/")
        return UNKNOWN

    def _find_above(self, name: str = UNIT_FILE, fallback: Any = UNKNOWN) -> Any:
        for folder in upwards(os.path.dirname(self.directory)):
            path = os.path.join(folder, name)
            if self.world.signature(path) is not None:
                return path
        return fallback

    def _repository_path(self, function: str) -> Any:
        top = repository_top(self.directory)
        if top is None:
            return UNKNOWN
        if function == "get_path_to_repo_root":
            return os.path.relpath(top, self.directory)
        if function == "get_path_from_repo_root":
            return os.path.relpath(self.directory, top)
        return top

    def _parent_folder(self, labels: list[str], part: _Part) -> str | None:
        """The folder of the include that a call speaks of."""
        if part is not self._own:
            return os.path.dirname(part.path)
        named = [included for label, included in self._includes.items() if not labels or label in labels]
        if len(named) == 1:
            return os.path.dirname(named[0].path)
        return None


def _read_part(world: World, path: str) -> _Part | None:
    """None if the file is missing or cannot be parsed, which Terragrunt will report."""
    source = world.read_if_possible(path)
    if source is None:
        return None
    text = source.removeprefix(_BOM)
    file = File(path, _OPENING + text + b"\n}\n")
    if fill_in([file], {}) or len(file.blocks) != 1:
        return None
    return _Part(path, file.blocks[0], len(source) - len(text) - len(_OPENING))


class _MergingLoader(Loader):
    """Terragrunt copies a unit's own files over those of its module."""

    def __init__(self, world: World, module: str, unit: str) -> None:
        super().__init__(world)
        self._module = module
        self._unit = unit

    def folder(self, tool: Tool, path: str) -> Folder:
        if path != self._module:
            return super().folder(tool, path)
        module = read_folder(self.world, tool, self._module)
        unit = read_folder(self.world, tool, self._unit)
        by_name = {os.path.basename(file.path): file for file in (*module.files, *unit.files)}
        return Folder(path, tool, list(by_name.values()), module.problems + unit.problems)
