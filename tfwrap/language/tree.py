"""The module tree. A module that is called from many places is one node, so its size follows the source's."""

import os
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from tfwrap.base.tools import Tool
from tfwrap.base.world import World
from tfwrap.language.blocks import Block
from tfwrap.language.folder import Folder, Problem, Requirement, read_folder
from tfwrap.language.installed import Manifest, read_manifest


class Call(NamedTuple):
    block: Block
    caller: "Module"
    module: "Module | None"  # None when its source is not on disk


class Module:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.calls: dict[str, Call] = {}
        self.callers: list[Call] = []

    def descend(self, names: tuple[str, ...]) -> "tuple[Module | None, tuple[str, ...]]":
        """The module that an address's `module.NAME` steps lead to, if it is readable, and the names left over."""
        module: Module | None = self
        while module and len(names) > 1 and names[0] == "module":
            call = module.calls.get(names[1])
            module, names = call and call.module, names[2:]
        return (None if module and module.folder.problems else module), names

    def resource_at(self, names: tuple[str, ...]) -> Block | None:
        module, names = self.descend(names)
        return module.folder.named("resource", *names) if module else None

    @property
    def path(self) -> str:
        """One address of this module, such as `module.a.module.b`."""
        names = []
        module = self
        while module.callers:
            names.append(f"module.{module.callers[0].block.name}")
            module = module.callers[0].caller
        return ".".join(reversed(names))


class Configuration:
    def __init__(self, tool: Tool, modules: list[Module], loops: list[Problem]) -> None:
        self.tool = tool
        self.modules = modules  # each before the ones it calls
        self.root = modules[0]
        self.folders = list(dict.fromkeys(module.folder for module in modules))
        self.problems = [problem for folder in self.folders for problem in folder.problems] + loops

    @cached_property
    def readable(self) -> list[Module]:
        """The modules that rules may judge: half of one would mislead them."""
        return [module for module in self.modules if not module.folder.problems]

    @cached_property
    def requirements(self) -> list[Requirement]:
        return [requirement for folder in self.folders for requirement in folder.requirements]

    @property
    def unknown_calls(self) -> list[Call]:
        return [call for module in self.modules for call in module.calls.values() if call.module is None]

    def mentions(self, text: bytes) -> bool:
        return any(folder.mentions(text) for folder in self.folders)


def local_source(block: Block) -> str | None:
    source = block.literal("source")
    local = isinstance(source, str) and source.startswith(("./", "../", ".\\", "..\\"))
    return str(source).replace("\\", "/") if local else None


def data_folder(world: World, root: str) -> str:
    return os.path.join(root, world.env("TF_DATA_DIR") or ".terraform")


class Loader:
    """Reads trees from disk. Roots that are loaded through one loader share the modules they have in common."""

    def __init__(self, world: World) -> None:
        self.world = world
        self._folders: dict[tuple[str, str], Folder] = {}

    def folder(self, tool: Tool, path: str) -> Folder:
        if (tool.name, path) not in self._folders:
            self._folders[tool.name, path] = read_folder(self.world, tool, path)
        return self._folders[tool.name, path]

    def left_by_init(self, config: Configuration) -> list[Requirement]:
        """The requirements of modules that were fetched by an `init` which then failed.

        From 1.15 it writes no manifest when a module rules its release out, so these may be out of date.
        """
        found = []
        for block, caller, _ in config.unknown_calls:
            modules = os.path.join(data_folder(self.world, config.root.folder.path), "modules")
            key = ".".join([*caller.path.split(".")[1::2], block.name])
            inside = str(block.literal("source")).partition("?")[0].split("://")[-1].partition("//")[2]
            if not self.world.is_file(os.path.join(modules, "modules.json")):
                path = self.world.real_folder(os.path.join(modules, key, inside))
                found += self.folder(config.tool, path).requirements if path else []
        return found

    def load(self, tool: Tool, root: str, *, installed: bool = True) -> Configuration:
        @cache
        def manifest() -> Manifest:
            return read_manifest(self.world, data_folder(self.world, root)) if installed else Manifest({})

        def locate(caller: Folder, key: str | None, block: Block) -> tuple[Folder, str | None] | None:
            key = None if key is None else f"{key}.{block.name}".removeprefix(".")
            if source := local_source(block):
                path = os.path.join(caller.path, source)
            elif key is not None and (directory := manifest().directory(key, block)):
                path = os.path.join(root, directory)
            else:
                return None
            if (real := self.world.real_folder(path)) is None:
                return None
            folder = self.folder(tool, real)
            # Two calls of one folder differ only in what `init` installed beneath them.
            return folder, key if folder.of("module") and key in manifest().above_remote else None

        return build(tool, self.folder(tool, root), locate)


def build(
    tool: Tool, root: Folder, locate: Callable[[Folder, str | None, Block], tuple[Folder, str | None] | None]
) -> Configuration:
    """`locate` finds a call's source, given the caller's key in the module manifest."""
    made: dict[tuple[Folder, str | None], Module] = {}
    finished: list[Module] = []
    loops = []
    open_ = {root}
    stack: list[tuple[Module, str | None, Iterator[Block]]] = [(Module(root), "", iter(root.of("module")))]
    while stack:
        module, key, blocks = stack[-1]
        block = next(blocks, None)
        if block is None:
            finished.append(stack.pop()[0])
            open_.discard(module.folder)
            continue
        child = None
        found = locate(module.folder, key, block)
        if found and found[0] in open_:
            loops.append(Problem(block.place, "calls a module that leads back to it", True))
        elif found and (child := made.get(found)) is None:
            child = made[found] = Module(found[0])
            open_.add(found[0])
            stack.append((child, found[1], iter(found[0].of("module"))))
        call = module.calls[block.name] = Call(block, module, child)
        if child:
            child.callers.append(call)
    return Configuration(tool, finished[::-1], loops)
