"""The values given to root variables: by the environment, tfvars files and flags."""

import os
from collections.abc import Iterator
from typing import Any

from tfwrap.base.world import World
from tfwrap.facts.invocation import Invocation
from tfwrap.language.plain import read_plain
from tfwrap.language.values import UNKNOWN, from_plain


class Inputs:
    def __init__(self, world: World, root: str, invocation: Invocation | None) -> None:
        self.world = world
        self.root = root
        self.flags = [flag for flag in invocation.flags if flag.name in ("var", "var-file")] if invocation else []
        self._sources: dict[str, bytes | None] = {}
        self._files: dict[str, dict[str, Any] | None] = {}

    def automatic_files(self) -> list[str]:
        """Those loaded without being named, in the order they are loaded."""
        names = self.world.names(self.root, (".tfvars", ".tfvars.json"))
        first = [name for name in names if name in ("terraform.tfvars", "terraform.tfvars.json")]
        rest = [name for name in names if name.endswith((".auto.tfvars", ".auto.tfvars.json"))]
        return [os.path.join(self.root, name) for name in first + rest]

    def given(self, name: str, *, structured: bool) -> Iterator[Any]:
        """Each value given for a variable, the one that wins first. `structured` ones are HCL, not strings."""
        for flag in reversed(self.flags):
            key, _, text = (flag.value or "").partition("=")
            if flag.name == "var-file":
                yield from self.in_file(os.path.join(self.root, flag.value or ""), name)
            elif key.strip() == name:
                yield _typed(text, structured)
        for path in reversed(self.automatic_files()):
            yield from self.in_file(path, name)
        for variable, text in self.world.env_starting(f"TF_VAR_{name}").items():
            if variable == f"TF_VAR_{name}":
                yield _typed(text, structured)

    def in_file(self, path: str, name: str) -> Iterator[Any]:
        try:
            if path not in self._sources:
                self._sources[path] = self.world.read(path)
            source = self._sources[path]
            if source is not None and name.encode() not in source:
                return
            if path not in self._files:
                self._files[path] = None if source is None else read_plain(source, path.endswith(".json"))
        except (OSError, ValueError):
            self._files[path] = None
        values = self._files[path]
        if values is None:  # unreadable, or a pipe that must be left for the binary
            yield UNKNOWN
        elif name in values:
            yield from_plain(values[name])


def _typed(text: str, structured: bool) -> Any:
    try:
        return from_plain(read_plain(f"x = {text}\n".encode(), False)["x"]) if structured else text
    except ValueError:
        return UNKNOWN
