"""A root's remote module calls, found one package at a time, each under the key that `init` gives it."""

import os
import re
from functools import cached_property
from typing import NamedTuple

from tfwrap.base.tools import TOOLS, Tool
from tfwrap.facts.inputs import Inputs
from tfwrap.facts.invocation import Invocation
from tfwrap.facts.lock import LockedModule
from tfwrap.language.blocks import Block
from tfwrap.language.evaluate import Evaluator, Scope
from tfwrap.language.folder import Folder
from tfwrap.language.installed import InstalledModule
from tfwrap.language.module_source import ModuleSource, SourceKind, local_path, parse_module_source
from tfwrap.language.syntax import Literal
from tfwrap.language.tree import Call, Configuration, Loader, Module, manifest_key

# The parameters that say what is fetched. Any other may be a credential, whatever its name.
_PUBLIC_PARAMETERS = ("ref", "rev", "version", "tag", "digest", "checksum", "archive")
_ARCHIVE = r"\.(zip|gz|tgz|xz|txz|bz2|tbz2)(\?|$)|[?&]archive="
_MAX_LINKS = 255


class RemoteCall(NamedTuple):
    key: str
    block: Block
    written: str | None  # its source, with any credentials; None if that is computed from what is not known
    constraint: str | None  # None if there is none, or it is not known
    local_callers: tuple[InstalledModule, ...]  # the calls that lead here from the root, or from the last package
    scope: Scope  # of its caller

    @property
    def address(self) -> str:
        return ".".join(f"module.{name}" for name in self.key.split("."))

    @property
    def tool(self) -> Tool:
        return self.scope.folder.tool

    @property
    def source(self) -> ModuleSource | None:
        return parse_module_source(self.written, self.tool) if self.written else None

    def accepts(self, locked: LockedModule) -> bool:
        """True if the binary would keep that module for this call. What is not known is taken to fit."""
        if self.written is not None and public_source(self.written, self.tool) != locked.source:
            return False
        record = InstalledModule(self.key, locked.source, locked.version, "")
        return self.constraint is None or record.meets(self.constraint)


def public_source(written: str, tool: Tool) -> str:
    """Return a source as the lock spells it: normalised, with no credentials and no public registry's host."""
    source = parse_module_source(written, tool)
    if source is None:
        return ""
    if source.host in (each.registry for each in TOOLS):
        return str(source._replace(package=source.registry_name))
    address, _, query = source.package.partition("?")
    address = re.sub(r"(?<=://)(?!git@)[^/]*@", "", address, count=1)
    kept = [parameter for parameter in query.split("&") if parameter.partition("=")[0] in _PUBLIC_PARAMETERS]
    return str(source._replace(package=f"{address}?{'&'.join(sorted(kept))}" if kept else address))


def _is_folder_on_disk(source: ModuleSource | None) -> bool:
    """True for an absolute path, which the binary links to and does not copy."""
    if source is None or source.kind is not SourceKind.REMOTE:
        return False
    return source.package.startswith("file://") and not re.search(_ARCHIVE, source.package)


class CallReader:
    """Finds a root's remote calls. A package is read only when `beneath` asks, so it can be put in place first."""

    def __init__(self, loader: Loader, root: Folder, invocation: Invocation | None = None) -> None:
        self._loader = loader
        self._tool = root.tool
        self._root = root.path
        self._invocation = invocation
        self._top = Module(root)

    def of_root(self) -> list[RemoteCall]:
        """The remote calls in the root and in the local modules that it leads to."""
        return self._calls_from(Scope(self._top), "", ".")

    def beneath(self, call: RemoteCall, directory: str) -> list[RemoteCall]:
        """Return the remote calls in a remote module, which is in `directory` as the manifest would spell it."""
        scope = self._enter(call.scope, call.block, directory)
        return self._calls_from(scope, call.key, directory) if scope else []

    def _calls_from(self, top: Scope, top_key: str, top_directory: str) -> list[RemoteCall]:
        found = []
        waiting: list[tuple[Scope, str, str, tuple[InstalledModule, ...]]] = [(top, top_key, top_directory, ())]
        while waiting:
            scope, caller_key, caller_directory, callers = waiting.pop()
            for block in scope.folder.of("module"):
                key = manifest_key(caller_key, block)
                written = self._text(block, "source", scope)
                path = local_path(written or "")
                if written is None or path is None:
                    found.append(RemoteCall(key, block, written, self._text(block, "version", scope), callers, scope))
                    continue
                directory = _follow_links(self._root, os.path.normpath(os.path.join(caller_directory, path)))
                if inner := self._enter(scope, block, directory):
                    waiting.append((inner, key, directory, (*callers, InstalledModule(key, written, "", directory))))
        return sorted((call for call in found if not _is_folder_on_disk(call.source)), key=lambda call: call.key)

    def _enter(self, scope: Scope, block: Block, directory: str) -> Scope | None:
        """Return the scope of a called module. None if the folder is missing, or is one that led here."""
        path = self._loader.world.real_folder(os.path.join(self._root, directory))
        if path is None or path in (scope.folder.path, *(caller.folder.path for _, caller in scope.calls())):
            return None
        module = Module(self._loader.folder(self._tool, path))
        return Scope(module, Call(block, scope.module, module), scope)

    def _text(self, block: Block, name: str, scope: Scope) -> str | None:
        node = block.expression(name)
        if node is None:
            return None
        value = node.value if isinstance(node, Literal) else self._evaluator.value(node, scope)
        return str(value) if isinstance(value, str | int) else None

    @cached_property
    def _evaluator(self) -> Evaluator:
        inputs = Inputs(self._loader.world, self._root, self._invocation)
        evaluator = Evaluator(Configuration(self._tool, [self._top], []), inputs)
        evaluator.runs_remotely = False  # modules are installed here, with the variables that are given here
        return evaluator


def _follow_links(root: str, path: str) -> str:
    """Resolve links as the binary does, keeping a relative path relative. It becomes `path.module`."""
    done = os.sep if os.path.isabs(path) else ""
    waiting = path.split(os.sep)
    links = 0
    while waiting and links < _MAX_LINKS:
        step = os.path.normpath(os.path.join(done, waiting.pop(0)))
        if not os.path.islink(os.path.join(root, step)):
            done = step
            continue
        target = os.readlink(os.path.join(root, step))
        done = os.sep if os.path.isabs(target) else done
        waiting[:0] = target.split(os.sep)
        links += 1
    return done
