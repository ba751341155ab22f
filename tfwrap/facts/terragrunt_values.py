"""What Terragrunt adds to the language: includes, `read_terragrunt_config`, and the functions that give paths."""

import os
from typing import TypeGuard

from tfwrap.base.tools import TERRAFORM
from tfwrap.base.world import World, repository_top, upwards
from tfwrap.facts.terragrunt_file import read_terragrunt_file
from tfwrap.language.blocks import Argument, Block, File
from tfwrap.language.evaluate import Definition, Evaluator, Scope
from tfwrap.language.folder import Folder
from tfwrap.language.syntax import FunctionCall, Names, Node, Reference
from tfwrap.language.tree import Configuration, Module
from tfwrap.language.values import UNKNOWN, Value


def is_path(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and "\0" not in value


class UnitFiles:
    """Opens the files that one unit reads, each once. Without the unit's folder, no path is known."""

    def __init__(self, world: World, unit_folder: str | None) -> None:
        self.world = world
        self.unit_folder = unit_folder
        self._opened: dict[tuple[str, str | None], TerragruntFile | None] = {}

    @property
    def paths(self) -> list[str]:
        """Those that were read so far."""
        return [path for (path, _), opened in self._opened.items() if opened]

    def open(self, path: str, included_from: str | None = None) -> "TerragruntFile | None":
        """Return None if the file is missing or cannot be parsed, which Terragrunt will report."""
        key = path, included_from
        if key not in self._opened:
            parsed = read_terragrunt_file(self.world, path)
            opened = self._opened[key] = TerragruntFile(self, *parsed, included_from) if parsed else None
            if opened and included_from is None:
                opened.open_includes()
        return self._opened[key]


class TerragruntFile:
    """A file with the scope in which the project's evaluator works out its values."""

    def __init__(self, files: UnitFiles, file: File, arguments: dict[str, Argument], included_from: str | None) -> None:
        self.file = file
        self.arguments = arguments
        self.includes: dict[str, TerragruntFile] = {}
        self._files = files
        self._is_included = included_from is not None
        self._start = included_from or os.path.dirname(file.path)  # of relative paths
        self._read_by: dict[str, TerragruntFile | None] = {}  # for each local
        # Its `locals` are written as a module's are, whichever tool runs.
        self.scope = Scope(Module(Folder(os.path.dirname(file.path), TERRAFORM, [file], [])), host=self)
        self.of = self.scope.folder.of

    def open_includes(self) -> None:
        for block in self.of("include"):
            if included := self._open(self.value_in(block, "path"), included_from=self._start):
                self.includes[block.name] = included

    def _open(self, path: Value, included_from: str | None = None) -> "TerragruntFile | None":
        if not is_path(path) or self._files.unit_folder is None:
            return None
        return self._files.open(os.path.normpath(os.path.join(self._start, path)), included_from)

    def value(self, node: Node) -> Value:
        return Evaluator(Configuration(TERRAFORM, [self.scope.module], []), None).value(node, self.scope)

    def value_in(self, block: Block, name: str) -> Value:
        node = block.expression(name)
        return self.value(node) if node else UNKNOWN

    def holder_of(self, type_: str) -> "TerragruntFile":
        """Return the other file in `TYPE = local.NAME.TYPE`, where that local reads one. Else this file."""
        argument = self.arguments.get(type_)
        match argument and argument.expression:
            case Reference(names=("local", name, member)) if member == type_:
                return self._file_read_by(name) or self
        return self

    def _file_read_by(self, local: str) -> "TerragruntFile | None":
        if local not in self._read_by:
            self._read_by[local] = None  # which is what a cycle back to it finds
            argument = self.scope.folder.locals.get(local)
            match argument and argument.expression:
                case FunctionCall(name="read_terragrunt_config", arguments=[path, *_]):
                    self._read_by[local] = self._open(self.value(path))
        return self._read_by[local]

    def definition(self, names: Names) -> Definition | None:
        """Find the local of another file that a reference leads to."""
        match names:
            case ("include", label, "locals", name, *rest):
                other = self.includes.get(label)
            case ("local", local, "locals", name, *rest):
                other = self._file_read_by(local)
            case _:
                return None
        if other is None or name not in other.scope.folder.locals:
            return None
        return Definition(other.scope.folder.locals[name], other.scope, tuple(rest))

    def call(self, function: str, arguments: list[Value]) -> Value:
        texts = [argument for argument in arguments if is_path(argument)]
        if len(texts) < len(arguments) or self._files.unit_folder is None:
            return UNKNOWN
        match function, texts:
            case "dirname", [path]:
                return os.path.dirname(path)
            case "basename", [path]:
                return os.path.basename(path)
            case "get_terragrunt_dir", []:
                return self._start
            case "get_original_terragrunt_dir", []:
                return self._files.unit_folder
            case "find_in_parent_folders", _:
                return self._find_above(*texts[:2])
            case "get_repo_root", []:
                return repository_top(self._start) or UNKNOWN
            case "get_path_to_repo_root", []:
                return _relative(repository_top(self._start), self._start)
            case "get_path_from_repo_root", []:
                return _relative(self._start, repository_top(self._start))
            case "get_parent_terragrunt_dir", _:
                return self._parent_folder(texts) or UNKNOWN
            case "path_relative_to_include", _:
                return _relative(self._start, self._parent_folder(texts))
            case "path_relative_from_include", _:
                return _relative(self._parent_folder(texts), self._start)
        return UNKNOWN

    def _find_above(self, name: str = "terragrunt.hcl", fallback: Value = UNKNOWN) -> Value:
        for folder in upwards(os.path.dirname(self._start)):
            path = os.path.join(folder, name)
            if self._files.world.signature(path) is not None:
                return path
        return fallback

    def _parent_folder(self, labels: list[str]) -> str | None:
        """Return the folder of the include that a call speaks of."""
        named = [included for label, included in self.includes.items() if not labels or label in labels]
        if self._is_included:
            named = [self]
        return named[0].scope.folder.path if len(named) == 1 else None


def _relative(path: str | None, start: str | None) -> Value:
    return os.path.relpath(path, start).replace(os.sep, "/") if path and start else UNKNOWN
