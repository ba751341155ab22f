"""One directory's configuration files, read and merged as the binary does it."""

import os
import re
from functools import cached_property
from typing import NamedTuple

from tfwrap.base import cache, stamps
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Constraint, Version, parse_constraint
from tfwrap.base.world import World
from tfwrap.language.blocks import Argument, Block, File, Place
from tfwrap.language.syntax import MAX_DEPTH, Outline, TooDeep

_READERS = [os.path.join(os.path.dirname(__file__), name) for name in ("hcl.py", "json_syntax.py", "syntax.py")]
_MERGED = ("resource", "data", "ephemeral", "module", "variable", "output", "provider", "action")
_COMMENT_OR_REQUIREMENT = rb'(?:#|//)[^\n]*|/\*.*?(?:\*/|\Z)|"?required_version"?\s*[=:]\s*"([^"\n]*)"|"[^"\n]*"'
_TEST_SUFFIXES = (".tftest.hcl", ".tftest.json")


class Problem(NamedTuple):
    """Why part of the configuration was not checked."""

    place: Place
    reason: str
    limit: bool  # one of our limits, rather than something that the binary will report itself


class Requirement(NamedTuple):
    constraint: Constraint
    place: Place
    binds_before: tuple[int, int] | None = None

    def allows(self, version: Version) -> bool:
        if self.binds_before and version.line >= self.binds_before:
            return True
        return self.constraint.allows(version)


class Folder:
    """A module's source. One that is called from many places is still read once."""

    def __init__(self, path: str, tool: Tool, files: list[File], problems: list[Problem]) -> None:
        self.path = path
        self.tool = tool
        self.files = files
        self.problems = problems
        self.blocks: list[Block] = []
        self.by_type: dict[str, list[Block]] = {}
        self._named: dict[tuple[str, ...], Block] = {}
        self._found: dict[bytes, bool] = {}
        for file in sorted(files, key=_is_override):
            add = self._override if _is_override(file) else self._add
            for block in file.blocks:
                add(block)

    def _key(self, block: Block) -> tuple[str, ...]:
        alias = (str(block.literal("alias")),) if block.type == "provider" else ()
        return block.type, *block.labels, *alias

    def _add(self, block: Block) -> None:
        self.blocks.append(block)
        self.by_type.setdefault(block.type, []).append(block)
        self._named.setdefault(self._key(block), block)

    def _override(self, block: Block) -> None:
        if block.type in _MERGED and (base := self._named.get(self._key(block))):
            base.merge(block)
            return
        if block.type in ("locals", "terraform"):
            storage = any(inner.type in ("backend", "cloud") for inner in block.blocks)
            for base in self.of(block.type):
                if base.file is not block.file:
                    for name in block.arguments.keys() & base.arguments.keys():
                        del base.arguments[name]
                if storage:
                    base.blocks = [inner for inner in base.blocks if inner.type not in ("backend", "cloud")]
        self._add(block)

    def of(self, type_: str) -> list[Block]:
        return self.by_type.get(type_, [])

    def named(self, *key: str) -> Block | None:
        return self._named.get(key)

    def mentions(self, text: bytes) -> bool:
        if text not in self._found:
            self._found[text] = any(text in file.source for file in self.files)
        return self._found[text]

    def target(self, names: tuple[str, ...]) -> tuple[Block | None, tuple[str, ...]]:
        """The block that a reference's names lead to, and the names left over."""
        match names:
            case ("var", name, *rest):
                return self.named("variable", name), tuple(rest)
            case ("module", name, *rest):
                return self.named("module", name), tuple(rest)
            case ("data" | "ephemeral" | "resource" | "action" as mode, type_, name, *rest):
                return self.named(mode, type_, name), tuple(rest)
            case (type_, name, *rest):
                return self.named("resource", type_, name), tuple(rest)
        return None, ()

    @cached_property
    def locals(self) -> dict[str, Argument]:
        return {name: argument for block in self.of("locals") for name, argument in block.arguments.items()}

    @cached_property
    def storage(self) -> Block | None:
        """The `backend` or `cloud` block."""
        found = [inner for block in self.of("terraform") for inner in block.blocks]
        return next((block for block in found if block.type in ("backend", "cloud")), None)

    @cached_property
    def requirements(self) -> list[Requirement]:
        """A syntax error elsewhere in a file does not make its `required_version` vanish."""
        written = [
            (block.literal("required_version"), block.arguments["required_version"].place)
            for block in self.of("terraform")
            if "required_version" in block.arguments and block.file.broken_at is None
        ]
        for file in self.files:
            if file.broken_at is not None and b"required_version" in file.source:
                matches = re.finditer(_COMMENT_OR_REQUIREMENT, file.source, re.S)
                written += [(m[1].decode(errors="replace"), Place(file, m.start())) for m in matches if m[1]]
        opentofu = self.tool.name == "opentofu"
        for block in self.of("language") if opentofu else ():
            for inner in block.children("compatible_with"):
                if "opentofu" in inner.arguments:
                    written.append((inner.literal("opentofu"), inner.arguments["opentofu"].place))
        found = []
        for value, place in written:
            if constraint := parse_constraint(str(value)):
                # From 1.12, OpenTofu takes a required_version in a .tf file to be about Terraform.
                ignored = opentofu and place.file.path.endswith((".tf", ".tf.json")) and not _in_language(place)
                found.append(Requirement(constraint, place, (1, 12) if ignored else None))
        return found


def _in_language(place: Place) -> bool:
    return not place.file.source.startswith((b"required_version", b'"required_version'), place.offset)


def _stem(name: str) -> str:
    return name.removesuffix(".json").rpartition(".")[0]


def _is_override(file: File) -> bool:
    stem = _stem(os.path.basename(file.path))
    return stem == "override" or stem.endswith("_override")


def loaded_names(names: list[str]) -> list[str]:
    """Hidden files, which covers editors' lock files, are left out, as is a .tf file that has a .tofu twin."""
    shadowed = {"tf".join(name.rsplit("tofu", 1)) for name in names if re.search(r"\.tofu[a-z]*(\.\w+)?$", name)}
    return [name for name in names if not name.startswith(".") and name not in shadowed]


def read_folder(world: World, tool: Tool, path: str) -> Folder:
    return Folder(path, tool, *_read_files(world, path, tool.suffixes))


def read_tests(world: World, tool: Tool, path: str) -> list[File]:
    suffixes = _TEST_SUFFIXES + ((".tofutest.hcl", ".tofutest.json") if tool.name == "opentofu" else ())
    return [file for file in _read_files(world, path, suffixes)[0] if file.broken_at is None]


def _read_files(world: World, path: str, suffixes: tuple[str, ...]) -> tuple[list[File], list[Problem]]:
    files, problems = [], []
    for name in loaded_names(world.names(path, suffixes)):
        full = os.path.join(path, name)
        try:
            if (source := world.read(full)) is not None:
                files.append(File(full, source))
        except OSError as error:
            problems.append(Problem(Place(File(full, b""), 0), f"cannot be read: {error.strerror}", True))
    if not files:
        return files, problems
    stamp = [world.signature(reader) for reader in _READERS]
    key = path + "".join(suffixes)
    stored = cache.get(world, "outlines", key)
    known = stored[1] if stored and stored[0] == stamp else {}
    outlines = dict(known)
    problems += fill_in(files, outlines)
    if outlines.keys() != known.keys():
        cache.put(world, "outlines", key, (stamp, outlines))
    return files, problems


def fill_in(files: list[File], outlines: dict[bytes, tuple[object, ...]]) -> list[Problem]:
    """Give each file its blocks. `outlines` spares parsing content seen before, and ends up holding just these."""
    problems = []
    unused = set(outlines)
    for file in files:
        key = stamps.digest(file.source) + bytes([file.is_json])
        unused.discard(key)
        try:
            if key not in outlines:
                outlines[key] = tuple(_parse(file.source, file.is_json))
        except TooDeep:
            file.broken_at = 0
            problems.append(Problem(Place(file, 0), f"is nested more than {MAX_DEPTH} deep", True))
            continue
        raw, file.broken_at = Outline._make(outlines[key])
        file.blocks = [Block(file, block) for block in raw]
        if file.broken_at is not None:
            problems.append(Problem(Place(file, file.broken_at), "has syntax that tfwrap cannot read", False))
    for key in unused:
        del outlines[key]
    return problems


def _parse(source: bytes, is_json: bool) -> Outline:
    if is_json:
        from tfwrap.language.json_syntax import outline
    else:
        from tfwrap.language.hcl import outline
    return outline(source)
