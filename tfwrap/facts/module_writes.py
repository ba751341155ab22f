"""Which files of its own package a module may write, as its configuration shows. A change to those is no tampering."""

import glob
import os
import posixpath
from collections.abc import Iterator
from fnmatch import fnmatchcase

from tfwrap.base.files import is_under
from tfwrap.base.tools import Tool
from tfwrap.base.world import World
from tfwrap.language.blocks import Block
from tfwrap.language.folder import Folder, read_folder
from tfwrap.language.module_source import local_path
from tfwrap.language.syntax import Conditional, Literal, Node, Reference, Template

_WRITTEN_PATHS = {"archive_file": "output_path", "local_file": "filename", "local_sensitive_file": "filename"}
_ARCHIVES = ("*.zip", "*.gz", "*.tgz")
_SHELL_SCRIPTS = (".sh", ".bash", ".ps1", ".bat", ".cmd")
_OWN_FOLDER = "\0"  # stands for `path.module` in a pattern
_MOST_STEPS = 8  # from one local value to the next
_MOST_PATTERNS = 64


class ModuleWrites:
    """Ask only once the package's configuration is known to be the locked one."""

    def __init__(self, world: World, tool: Tool, package: str, inner: str) -> None:
        """`inner` is the called module's folder in the package. Examples and other modules there do not count."""
        self._patterns: list[str] = []
        self._programs: list[Block] = []
        for folder in _folders_in_use(world, tool, package, inner):
            place = os.path.relpath(folder.path, package).replace(os.sep, "/")
            for block in (*folder.of("resource"), *folder.of("data")):
                self._patterns += _written_by(block, folder, place)
                self._programs += [block] if _runs_a_program(block) else []

    def include(self, path: str) -> bool:
        """A program may write any file, so then only the scripts that it may run are held to the lock."""
        if any(fnmatchcase(path, pattern) for pattern in self._patterns):
            return True
        name = os.fsencode(posixpath.basename(path))
        is_run = any(name in (block.text_of("program") or b"") for block in self._programs)
        return bool(self._programs) and not is_run and not path.endswith(_SHELL_SCRIPTS)


def _folders_in_use(world: World, tool: Tool, package: str, inner: str) -> Iterator[Folder]:
    paths = [os.path.normpath(os.path.join(package, inner))]
    for path in paths:
        folder = read_folder(world, tool, path)
        yield folder
        for call in folder.of("module"):
            called = os.path.normpath(os.path.join(path, local_path(str(call.literal("source"))) or "."))
            if called not in paths and is_under(called, package):
                paths.append(called)


def _runs_a_program(block: Block) -> bool:
    provisioners = block.children("provisioner")
    return block.labels[:1] == ("external",) or any(each.name == "local-exec" for each in provisioners)


def _written_by(block: Block, folder: Folder, place: str) -> Iterator[str]:
    """Yield patterns for paths in the package. A path that does not start at `path.module` is the caller's."""
    type_ = block.labels[0] if block.labels else ""
    is_only_read = block.type == "data" and type_ != "archive_file"
    node = block.expression(_WRITTEN_PATHS.get(type_, ""))
    if node is None or is_only_read:
        return
    for pattern in _patterns(node, folder, _MOST_STEPS):
        if pattern.startswith(_OWN_FOLDER):
            yield posixpath.normpath(pattern.replace(_OWN_FOLDER, f"{glob.escape(place)}/"))
        elif type_ == "archive_file" and pattern.startswith("*"):  # another module of the package may give that path
            yield from _ARCHIVES


def _patterns(node: Node, folder: Folder, steps: int) -> list[str]:
    """Return what an expression may give, with a star for each part that is not known."""
    match node:
        case Literal():
            return [glob.escape(str(node.value))]
        case Reference(names=("path", "module")):
            return [_OWN_FOLDER]
        case Reference(names=("local", name, *_)) if steps and name in folder.locals:
            return _patterns(folder.locals[name].expression, folder, steps - 1)
        case Conditional():
            return [pattern for branch in node.parts[1:] for pattern in _patterns(branch, folder, steps)]
        case Template(plain=True):
            joined = [""]
            for part in node.parts:
                joined = [start + end for start in joined for end in _patterns(part, folder, steps)][:_MOST_PATTERNS]
            return joined
    is_own = any(_OWN_FOLDER in pattern for part in node.parts for pattern in _patterns(part, folder, steps))
    return [f"{_OWN_FOLDER}*" if is_own else "*"]
