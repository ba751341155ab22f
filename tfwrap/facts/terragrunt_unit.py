"""A Terragrunt unit, as far as its files tell without running Terragrunt."""

import glob
import os
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from tfwrap.base.tools import UNIT_FILES, Tool
from tfwrap.base.world import World
from tfwrap.facts.terragrunt_file import generated_backend
from tfwrap.facts.terragrunt_values import TerragruntFile, UnitFiles, is_path
from tfwrap.language.blocks import Argument, Block
from tfwrap.language.evaluate import Scope
from tfwrap.language.folder import Folder, read_folder
from tfwrap.language.tree import Configuration, Loader
from tfwrap.language.values import UNKNOWN

CACHE_FOLDER = ".terragrunt-cache"
_COPY_MARK = ".terragrunt-module-manifest"  # in the folder that Terragrunt copies a unit to


class UnitSetting(NamedTuple):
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
    scope: Scope  # of that block's references


def unit_file(world: World, directory: str) -> str | None:
    for name in UNIT_FILES:
        path = os.path.join(directory, name)
        if world.is_file(path):
            return path
    return None


def find_unit(world: World, directory: str) -> "Unit | None":
    """Return the unit in a folder. None in Terragrunt's copy of one, where the binary runs on ordinary files."""
    path = unit_file(world, directory)
    return Unit(world, path) if path and not is_copy(world, directory) else None


def is_copy(world: World, directory: str) -> bool:
    return CACHE_FOLDER in directory.split(os.sep) or world.is_file(os.path.join(directory, _COPY_MARK))


class Unit:
    def __init__(self, world: World, path: str, *, in_place: bool = True) -> None:
        """Without `in_place`, the file is a copy or is meant to be included, so the paths in it are not known."""
        self.world = world
        self.directory = os.path.dirname(path)
        self.files = UnitFiles(world, self.directory if in_place else None)
        self._own = self.files.open(path)
        self._includes = list(self._own.includes.values()) if self._own else []
        self._parts = [self._own, *reversed(self._includes)] if self._own else []  # the one that wins first
        self.is_readable = self._own is not None

    @property
    def included_paths(self) -> list[str]:
        return [part.file.path for part in self._includes]

    @property
    def has_every_include(self) -> bool:
        """False if its own file, or one that it includes, could not be found or read."""
        return self._own is not None and len(self._own.of("include")) == len(self._includes)

    @property
    def has_computed_generate(self) -> bool:
        """True for `generate = EXPRESSION`, which may stand for any blocks."""
        return any("generate" in part.arguments and not part.of("generate") for part in self._parts)

    def _blocks(self, type_: str) -> Iterator[tuple[Block, TerragruntFile]]:
        for part in self._parts:
            for block in part.of(type_):
                yield block, part

    @property
    def generate_blocks(self) -> list[Block]:
        """The one that wins first."""
        return [block for block, _ in self._blocks("generate")]

    def setting(self, name: str) -> UnitSetting | None:
        """A top-level argument, such as `terraform_binary`."""
        for part in self._parts:
            argument = part.arguments.get(name)
            if argument:
                text = part.file.source[argument.start : argument.end]
                return UnitSetting(part.file.path, argument.place.line, text, part.value(argument.expression))
        return None

    @cached_property
    def source(self) -> Any:
        """The text of `terraform.source`, UNKNOWN, or None if the unit is its own module."""
        if self._own is None:
            return UNKNOWN
        for block, part in self._blocks("terraform"):
            if "source" in block.arguments:
                return part.value_in(block, "source")
        if not self.has_every_include:
            return None if self.world.names(self.directory, (".tf", ".tofu")) else UNKNOWN
        return None

    @property
    def source_argument(self) -> Argument | None:
        """Where `terraform.source` is written."""
        written = (block.arguments.get("source") for block, _ in self._blocks("terraform"))
        return next(filter(None, written), None)

    @property
    def runs_something(self) -> bool:
        """False for a terragrunt.hcl that only holds settings for the units beneath it."""
        return self.source is not None or bool(self._includes)

    @cached_property
    def local_source(self) -> str | None:
        if not is_path(self.source) or "::" in self.source or "://" in self.source:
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
    def given_backend(self) -> GivenBackend | None:
        for part in self._parts:
            given = _remote_state_in(part) or _generated_backend_in(part)
            if given:
                return given
        return None

    @property
    def local_state_path(self) -> str | None:
        """Where the default workspace's state would be, if that is a file on this machine."""
        match self.given_backend:
            case GivenBackend("local", {"path": path}) if is_path(path):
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


def _remote_state_in(part: TerragruntFile) -> GivenBackend | None:
    holder = part.holder_of("remote_state")
    for block in holder.of("remote_state"):
        return GivenBackend(holder.value_in(block, "backend"), holder.value_in(block, "config"), block, holder.scope)
    if "remote_state" in part.arguments:
        return GivenBackend(UNKNOWN, UNKNOWN, None, part.scope)
    return None


def _generated_backend_in(part: TerragruntFile) -> GivenBackend | None:
    for holder in dict.fromkeys((part, part.holder_of("generate"))):
        for generate in holder.of("generate"):
            if "disable" in generate.arguments and holder.value_in(generate, "disable") is not False:
                continue
            if block := generated_backend(generate):
                settings = {name: holder.value_in(block, name) for name in block.arguments}
                return GivenBackend(block.name, settings, block, holder.scope)
    return None


class _MergingLoader(Loader):
    """Loads a unit's module with the unit's own files over it, as Terragrunt copies them."""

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
