"""A Terragrunt unit, as far as its files tell without running Terragrunt."""

import glob
import os
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from tfwrap.base.tools import UNIT_FILES, Tool
from tfwrap.base.world import World, upwards
from tfwrap.facts.terragrunt_file import TerragruntFile, generated_backend, read_terragrunt_file
from tfwrap.language.blocks import Block
from tfwrap.language.folder import Folder, read_folder
from tfwrap.language.syntax import FunctionCall, Literal, Node, Object, Reference, Template, Tuple, is_call
from tfwrap.language.tree import Configuration, Loader
from tfwrap.language.values import UNKNOWN

CACHE_FOLDER = ".terragrunt-cache"
_COPY_MARK = ".terragrunt-module-manifest"  # in the folder that Terragrunt copies a unit to
_MOST_STEPS = 10_000


class Written(NamedTuple):
    """A top-level argument of a Terragrunt file."""

    path: str
    line: int
    text: bytes  # from its name to the end of its value
    value: Any


class GivenBackend(NamedTuple):
    """The backend that Terragrunt gives a unit. Its type and its settings may each be UNKNOWN."""

    type: Any
    settings: Any
    block: Block | None  # `remote_state`, or a generated `backend`; None if it could not be found


def repository_top(directory: str) -> str | None:
    for folder in upwards(directory):
        if os.path.lexists(os.path.join(folder, ".git")):
            return folder
    return None


def unit_file(world: World, directory: str) -> str | None:
    for name in UNIT_FILES:
        path = os.path.join(directory, name)
        if world.is_file(path):
            return path
    return None


def find_unit(world: World, directory: str) -> "Unit | None":
    """None also in Terragrunt's copy of a unit, where the binary runs on ordinary files."""
    path = unit_file(world, directory)
    if path is None:
        return None
    if CACHE_FOLDER in directory.split(os.sep) or world.is_file(os.path.join(directory, _COPY_MARK)):
        return None
    return Unit(world, path)


class Unit:
    def __init__(self, world: World, path: str) -> None:
        self.world = world
        self.directory = os.path.dirname(path)
        self._own = read_terragrunt_file(world, path)
        self._locals: dict[tuple[str, str], Any] = {}
        self._steps = 0
        self._includes: dict[str, TerragruntFile] = {}
        if self._own:
            self._read_includes(self._own)

    def _read_includes(self, own: TerragruntFile) -> None:
        for block in own.of("include"):
            part = self._file_at(self._argument_value(block, "path", own))
            if part:
                self._includes[block.name] = part
        self._locals.clear()  # some could not be worked out without the includes

    def _file_at(self, path: Any) -> TerragruntFile | None:
        if not isinstance(path, str):
            return None
        return read_terragrunt_file(self.world, os.path.normpath(os.path.join(self.directory, path)))

    @property
    def included_paths(self) -> list[str]:
        return [part.path for part in self._includes.values()]

    @property
    def _parts(self) -> list[TerragruntFile]:
        """The one that wins first."""
        if self._own is None:
            return []
        return [self._own, *reversed(self._includes.values())]

    def _blocks(self, type_: str) -> Iterator[tuple[Block, TerragruntFile]]:
        for part in self._parts:
            for block in part.of(type_):
                yield block, part

    def setting(self, name: str) -> Written | None:
        """A top-level argument, such as `terraform_binary`."""
        for part in self._parts:
            argument = part.arguments.get(name)
            if argument:
                text = part.file.source[argument.start : argument.end]
                return Written(part.path, argument.place.line, text, self._value(argument.expression, part))
        return None

    @cached_property
    def source(self) -> Any:
        """The text of `terraform.source`, UNKNOWN, or None if the unit is its own module."""
        if self._own is None:
            return UNKNOWN
        for block, part in self._blocks("terraform"):
            if "source" in block.arguments:
                return self._argument_value(block, "source", part)
        if len(self._own.of("include")) > len(self._includes):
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
                folder = os.path.dirname(path) if os.path.basename(path) in UNIT_FILES else path
                folders.append(os.path.realpath(os.path.join(self.directory, folder)))
            else:
                folders.append(None)
        return folders

    @cached_property
    def given_backend(self) -> GivenBackend | None:
        for part in self._parts:
            given = self._remote_state_in(part) or self._generated_backend_in(part)
            if given:
                return given
        return None

    def _remote_state_in(self, part: TerragruntFile) -> GivenBackend | None:
        holder = self._holder_of("remote_state", part)
        for block in holder.of("remote_state"):
            type_ = self._argument_value(block, "backend", holder)
            return GivenBackend(type_, self._argument_value(block, "config", holder), block)
        if "remote_state" in part.arguments:
            return GivenBackend(UNKNOWN, UNKNOWN, None)
        return None

    def _generated_backend_in(self, part: TerragruntFile) -> GivenBackend | None:
        for holder in dict.fromkeys((part, self._holder_of("generate", part))):
            for generate in holder.of("generate"):
                if "disable" in generate.arguments and self._argument_value(generate, "disable", holder) is not False:
                    continue
                block = generated_backend(generate)
                if block:
                    settings = {name: self._argument_value(block, name, holder) for name in block.arguments}
                    return GivenBackend(block.name, settings, block)
        return None

    def _holder_of(self, type_: str, part: TerragruntFile) -> TerragruntFile:
        """The other file in `TYPE = local.NAME.TYPE`, where that local is a `read_terragrunt_config`. Else `part`."""
        argument = part.arguments.get(type_)
        match argument and argument.expression:
            case Reference(names=("local", name, member)) if member == type_:
                local = part.local(name)
            case _:
                return part
        if local is None or not is_call(local.expression, "read_terragrunt_config") or not local.expression.parts:
            return part
        path, *_ = local.expression.parts
        return self._file_at(self._value(path, part)) or part

    @property
    def local_state_path(self) -> str | None:
        """Where the default workspace's state would be, if that is a file on this machine."""
        match self.given_backend:
            case GivenBackend("local", {"path": str(path)}):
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

    def _argument_value(self, block: Block, name: str, part: TerragruntFile) -> Any:
        argument = block.arguments.get(name)
        return self._value(argument.expression, part) if argument else UNKNOWN

    def _value(self, node: Node, part: TerragruntFile) -> Any:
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

    def _reference(self, names: tuple[str, ...], part: TerragruntFile) -> Any:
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

    def _local(self, name: str, part: TerragruntFile) -> Any:
        key = part.path, name
        if key not in self._locals:
            self._locals[key] = UNKNOWN  # which is what a cycle back to it finds
            argument = part.local(name)
            if argument:
                self._locals[key] = self._value(argument.expression, part)
        return self._locals[key]

    def _call(self, name: str, arguments: list[str], part: TerragruntFile) -> Any:
        if part not in self._parts and name not in ("dirname", "basename"):
            return UNKNOWN  # in a file that `read_terragrunt_config` reads, paths start from that file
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

    def _find_above(self, name: str = "terragrunt.hcl", fallback: Any = UNKNOWN) -> Any:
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

    def _parent_folder(self, labels: list[str], part: TerragruntFile) -> str | None:
        """The folder of the include that a call speaks of."""
        if part is not self._own:
            return os.path.dirname(part.path)
        named = [included for label, included in self._includes.items() if not labels or label in labels]
        if len(named) == 1:
            return os.path.dirname(named[0].path)
        return None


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
