"""The values given to root variables: by the environment, tfvars files and flags."""

import os
from collections.abc import Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from tfwrap.base.world import World
from tfwrap.facts.invocation import Invocation
from tfwrap.language.literals import normalized
from tfwrap.language.syntax import Broken, TooDeep
from tfwrap.language.values import UNKNOWN, Value

if TYPE_CHECKING:
    from tfwrap.language.variable_files import VariableFile


class ValueOrigin(StrEnum):
    VAR_FLAG = "-var"
    NAMED_FILE = "-var-file"
    AUTOMATIC_FILE = "automatic"
    ENVIRONMENT = "environment"


class Source(NamedTuple):
    """One place that gives a variable a value."""

    origin: ValueOrigin
    text: str  # the value as typed, or the file's path


class Inputs:
    def __init__(self, world: World, root: str, invocation: Invocation | None) -> None:
        self.world = world
        self.root = root
        self.flags = [flag for flag in invocation.flags if flag.name in ("var", "var-file")] if invocation else []
        self._contents: dict[str, bytes | None] = {}
        self._files: dict[str, VariableFile | None] = {}

    def automatic_files(self) -> list[str]:
        """Return the variable files that are loaded without being named, in the order they are loaded."""
        names = self.world.names(self.root, (".tfvars", ".tfvars.json"))
        first = [name for name in names if name in ("terraform.tfvars", "terraform.tfvars.json")]
        rest = [name for name in names if name.endswith((".auto.tfvars", ".auto.tfvars.json"))]
        return [os.path.join(self.root, name) for name in first + rest]

    def sources(self, name: str) -> Iterator[Source]:
        """Each place that gives a variable a value, or may, the one that wins first."""
        for flag in reversed(self.flags):
            setting = flag.value or ""
            if flag.name == "var":
                named, _, text = setting.partition("=")
                if named.strip() == name:
                    yield Source(ValueOrigin.VAR_FLAG, text)
            elif self._may_set(os.path.join(self.root, setting), name):
                yield Source(ValueOrigin.NAMED_FILE, os.path.join(self.root, setting))
        for path in reversed(self.automatic_files()):
            if self._may_set(path, name):
                yield Source(ValueOrigin.AUTOMATIC_FILE, path)
        variable = f"TF_VAR_{name}"
        environment = self.world.env_starting(variable)
        if variable in environment:
            yield Source(ValueOrigin.ENVIRONMENT, environment[variable])

    def gives(self, name: str) -> bool:
        return any(self.sources(name))

    def given(self, name: str, *, structured: bool) -> Iterator[Value]:
        """Each value given for a variable, the one that wins first. `structured` ones are HCL, not strings."""
        for origin, text in self.sources(name):
            if origin in (ValueOrigin.NAMED_FILE, ValueOrigin.AUTOMATIC_FILE):
                file = self.file(text)
                yield UNKNOWN if file is None else file.value(name)
            elif structured:
                from tfwrap.language.variable_files import read_value

                yield read_value(text.strip().encode(errors="replace"))
            else:
                yield normalized(text)

    def workspace(self) -> Value:
        from tfwrap.facts.state import current_workspace

        try:
            return current_workspace(self.world, self.root)
        except OSError:
            return UNKNOWN

    def file(self, path: str) -> "VariableFile | None":
        """Read a variable file. None if it cannot be read, or is a pipe that must be left for the binary."""
        from tfwrap.language.variable_files import VariableFile

        if path not in self._files:
            content = self._content(path)
            try:
                self._files[path] = None if content is None else VariableFile(content, is_json=path.endswith(".json"))
            except (Broken, TooDeep):
                self._files[path] = None
        return self._files[path]

    def _may_set(self, path: str, name: str) -> bool:
        content = self._content(path)
        # JSON may spell a name with escapes.
        if content is not None and name.encode() not in content and b"\\u" not in content:
            return False
        file = self.file(path)
        return file is None or name in file

    def _content(self, path: str) -> bytes | None:
        if path not in self._contents:
            self._contents[path] = self.world.read_if_possible(path)
        return self._contents[path]
