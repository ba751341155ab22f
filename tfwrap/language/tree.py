"""The module tree. A module that is called from many places is one node, so its size follows the source's."""

import os
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from tfwrap.base.tools import Tool
from tfwrap.base.world import World
from tfwrap.language.blocks import Block, Place, Unread
from tfwrap.language.folder import Folder, Problem, Requirement, read_folder
from tfwrap.language.installed import InstalledModule, Manifest, is_computed, read_manifest
from tfwrap.language.module_source import local_path, split_subdirectory


class Located(NamedTuple):
    """Where a call's source is."""

    folder: Folder
    key: str | None  # in the module manifest; None where nothing beneath it depends on that
    installed: InstalledModule | None = None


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
            module = call.module if call else None
            names = names[2:]
        if module and module.folder.problems:
            return None, names
        return module, names

    @property
    def path(self) -> str:
        """One address of this module, such as `module.a.module.b`."""
        names = []
        module = self
        while module.callers:
            names.append(f"module.{module.callers[0].block.name}")
            module = module.callers[0].caller
        return ".".join(reversed(names))


class Call(NamedTuple):
    block: Block
    caller: Module
    module: Module | None  # None when its source is not on disk
    installed: InstalledModule | None = None  # its record in the module manifest, if that fits the call

    @property
    def address(self) -> str:
        """One address of this call, such as `module.a.module.b`."""
        return f"{self.caller.path}.module.{self.block.name}".removeprefix(".")


class Configuration:
    def __init__(self, tool: Tool, modules: list[Module], loops: list[Problem]) -> None:
        self.tool = tool
        self.modules = modules  # each before the ones it calls
        self.root = modules[0]
        self.folders = list(dict.fromkeys(module.folder for module in modules))
        self.problems = [problem for folder in self.folders for problem in folder.problems] + loops
        self._mentioned: dict[bytes, bool] = {}
        self._marks_used: dict[str, bool] = {}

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
        if text not in self._mentioned:
            self._mentioned[text] = any(folder.mentions(text) for folder in self.folders)
        return self._mentioned[text]

    def uses_mark(self, mark: str) -> bool:
        """False if nothing can be `sensitive`, or `ephemeral`: no block, argument or function has that name."""
        if mark not in self._marks_used:
            self._marks_used[mark] = any(folder.of(mark) or folder.sets_or_calls(mark) for folder in self.folders)
        return self._marks_used[mark]

    def unread_expressions(self) -> list[Problem]:
        """Return the expressions asked for so far that could not be read. One does not affect the others."""
        problems = []
        for folder in self.folders:
            for file in folder.files:
                for offset, reason in file.unread.items():
                    problems.append(Problem(Place(file, offset), reason, limit=reason is Unread.TOO_DEEP))
        return problems


def local_source(block: Block) -> str | None:
    source = block.literal("source")
    if not isinstance(source, str):
        return None
    return local_path(source)


def data_folder(world: World, root: str) -> str:
    return os.path.join(root, world.env("TF_DATA_DIR") or ".terraform")


class Loader:
    """Reads trees from disk. Roots that are loaded through one loader share the modules they have in common."""

    def __init__(self, world: World) -> None:
        self.world = world
        self._folders: dict[tuple[str, str], Folder] = {}

    def reuse(self, other: "Loader", *, unless_holding: Collection[str]) -> None:
        """Takes over the folders that another loader has read, except those with a file of one of these real paths."""
        changed = {os.path.dirname(path) for path in unless_holding}
        for key, folder in other._folders.items():
            if folder.path not in changed and not any(os.path.islink(file.path) for file in folder.files):
                self._folders[key] = folder

    def folder(self, tool: Tool, path: str) -> Folder:
        if (tool.name, path) not in self._folders:
            self._folders[tool.name, path] = read_folder(self.world, tool, path)
        return self._folders[tool.name, path]

    def left_by_init(self, config: Configuration) -> list[Requirement]:
        """The requirements of modules that were fetched by an `init` which then failed.

        From 1.15 it writes no manifest when a module rules its release out, so these may be out of date.
        """
        modules = os.path.join(data_folder(self.world, config.root.folder.path), "modules")
        if not config.unknown_calls or self.world.is_file(os.path.join(modules, "modules.json")):
            return []
        found = []
        for call in config.unknown_calls:
            key = ".".join(call.address.split(".")[1::2])
            _, subdirectory = split_subdirectory(str(call.block.literal("source")))
            if path := self.world.real_folder(os.path.join(modules, key, subdirectory)):
                found += self.folder(config.tool, path).requirements
        return found

    def load(self, tool: Tool, root: str, *, installed: bool = True, computed: bool = True) -> Configuration:
        """Reads the tree below a root.

        Without `installed`, what `init` installed is not used. Without `computed`, it is not used for a call whose
        source or version is computed, which the next `init` may replace.
        """
        finder = _Finder(self, tool, root, installed, computed)
        return build(tool, self.folder(tool, root), finder.locate)

    def load_test_module(self, tool: Tool, root: str, run: Block) -> Configuration | None:
        """Reads the tree that a test's `run` block names in its `module` block. None if that is not on disk."""
        file = os.path.relpath(run.file.path, root).removesuffix(".tftest.hcl")
        key = ".".join(["test", *file.split(os.sep), run.name])
        finder = _Finder(self, tool, root, installed=True, computed=True)
        located = finder.locate_at(root, key, run.children("module")[0])
        return located and build(tool, located.folder, finder.locate, located.key)


class _Finder:
    """Finds the folder of each call below one root, as the binary does."""

    def __init__(self, loader: Loader, tool: Tool, root: str, installed: bool, computed: bool) -> None:
        self._loader = loader
        self._tool = tool
        self._root = root
        self._installed = installed
        self._computed = computed

    @cached_property
    def _manifest(self) -> Manifest:
        world = self._loader.world
        return read_manifest(world, data_folder(world, self._root)) if self._installed else Manifest([])

    def locate(self, caller: Folder, caller_key: str | None, call: Block) -> Located | None:
        return self.locate_at(caller.path, None if caller_key is None else manifest_key(caller_key, call), call)

    def locate_at(self, caller_path: str, key: str | None, call: Block) -> Located | None:
        world = self._loader.world
        record = None if key is None else self._manifest.records.get(key)
        if record and not self._uses(record, call):
            key = record = None  # `init` will also discard what it installed beneath this call
        # The record comes first even for a local source: it still leads to where a link once led.
        path = record and world.real_folder(os.path.join(self._root, record.directory))
        if not path and (source := local_source(call)):
            path = world.real_folder(os.path.normpath(os.path.join(caller_path, source)))
        if not path:
            return None
        # Two calls of one folder differ only in what `init` installed beneath them.
        shared_key = None if key is None else self._manifest.representative(key)
        return Located(self._loader.folder(self._tool, path), shared_key, record)

    def _uses(self, record: InstalledModule, call: Block) -> bool:
        return record.fits(call) and (self._computed or not is_computed(call))


def manifest_key(caller_key: str, call: Block) -> str:
    return f"{caller_key}.{call.name}" if caller_key else call.name


def build(
    tool: Tool, root: Folder, locate: Callable[[Folder, str | None, Block], Located | None], root_key: str | None = ""
) -> Configuration:
    """Builds the tree below a root. `locate` finds a call's source, given the caller's key in the module manifest."""
    made: dict[tuple[Folder, str | None], Module] = {}
    finished: list[Module] = []
    loops = []
    unfinished_folders = {root}
    # A stack, and not recursion, since calls may go to any depth.
    stack: list[tuple[Module, str | None, Iterator[Block]]] = [(Module(root), root_key, iter(root.of("module")))]
    while stack:
        module, key, blocks = stack[-1]
        block = next(blocks, None)
        if block is None:
            stack.pop()
            finished.append(module)
            unfinished_folders.discard(module.folder)
            continue
        located = locate(module.folder, key, block)
        if located and located.folder in unfinished_folders:
            loops.append(Problem(block.place, "calls a module that leads back to it", limit=True))
            located = None
        if located is None:
            module.calls[block.name] = Call(block, module, None)
            continue
        called = made.get((located.folder, located.key))
        if called is None:
            called = made[located.folder, located.key] = Module(located.folder)
            unfinished_folders.add(located.folder)
            stack.append((called, located.key, iter(located.folder.of("module"))))
        module.calls[block.name] = Call(block, module, called, located.installed)
        called.callers.append(module.calls[block.name])
    return Configuration(tool, finished[::-1], loops)
