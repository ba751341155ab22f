"""One directory's configuration files, read and merged as the binary does it."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from tfwrap.base import cache, stamps
from tfwrap.base.tools import OPENTOFU, Tool
from tfwrap.base.versions import Constraint, Version, parse_constraint
from tfwrap.base.world import World
from tfwrap.language.blocks import Argument, Block, File, Place
from tfwrap.language.lexicon import COMMENT
from tfwrap.language.syntax import MAX_DEPTH, Literal, Names, Node, Outline, TooDeep

_READERS = ("hcl_outline.py", "json_syntax.py", "lexicon.py", "syntax.py")
_MERGED = ("resource", "data", "ephemeral", "module", "variable", "output", "provider", "action")
_COMMENT_OR_REQUIREMENT = COMMENT + rb'|/\*.*|"?required_version"?\s*[=:]\s*"([^"\n]*)"|"[^"\n]*"'
_STORAGE = ("backend", "cloud")
_TEST_SUFFIXES = (".tftest.hcl", ".tftest.json")
_OPENTOFU_TEST_SUFFIXES = (".tofutest.hcl", ".tofutest.json")


class Problem(NamedTuple):
    """Why part of the configuration was not checked."""

    place: Place
    reason: str
    limit: bool  # one of our limits, rather than something that the binary will report itself


class Requirement(NamedTuple):
    constraint: Constraint
    place: Place
    binds_before: tuple[int, int] | None = None  # the first release line that pays it no heed
    written: Node | None = None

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
        self._mentioned: dict[bytes, bool] = {}
        for file in sorted(files, key=lambda file: file.is_override):
            add = self._override if file.is_override else self._add
            for block in file.blocks:
                add(block)

    def _key(self, block: Block) -> tuple[str, ...]:
        if block.type == "provider":
            return block.type, *block.labels, str(block.literal("alias"))
        return block.type, *block.labels

    def _add(self, block: Block) -> None:
        self.blocks.append(block)
        self.by_type.setdefault(block.type, []).append(block)
        self._named.setdefault(self._key(block), block)

    def _override(self, block: Block) -> None:
        if block.type in _MERGED and (base := self._named.get(self._key(block))):
            base.merge(block)
            return
        if block.type in ("locals", "terraform"):
            sets_storage = any(inner.type in _STORAGE for inner in block.blocks)
            for base in self.of(block.type):
                if base.file is not block.file:
                    for name in block.arguments.keys() & base.arguments.keys():
                        del base.arguments[name]
                if sets_storage:
                    base.blocks = [inner for inner in base.blocks if inner.type not in _STORAGE]
        self._add(block)

    def of(self, type_: str) -> list[Block]:
        return self.by_type.get(type_, [])

    def named(self, *key: str) -> Block | None:
        return self._named.get(key)

    def mentions(self, text: bytes) -> bool:
        if text not in self._mentioned:
            self._mentioned[text] = self._hides_names or any(text in file.source for file in self.files)
        return self._mentioned[text]

    @cached_property
    def _hides_names(self) -> bool:
        return any(file.escapes for file in self.files)

    def sets_or_calls(self, name: str) -> bool:
        """Whether an argument or a function may have this name. A description that uses the word does not count."""
        if self._hides_names:
            return True
        if not self.mentions(name.encode()):
            return False
        pattern = rf'{name}(?<!\w{name})"?\s*[=:(/#\\]'.encode()
        return any(re.search(pattern, file.source) for file in self.files)

    def target(self, names: Names) -> tuple[Block | None, Names]:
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
        for settings in self.of("terraform"):
            for block in settings.blocks:
                if block.type in _STORAGE:
                    return block
        return None

    @cached_property
    def requirements(self) -> list[Requirement]:
        found: list[Requirement] = []
        for place, written in self._required_versions():
            # From 1.12, OpenTofu takes a required_version in a .tf file to be about Terraform.
            about_terraform = self.tool is OPENTOFU and place.file.path.endswith((".tf", ".tf.json"))
            found += _requirement(place, written, binds_before=(1, 12) if about_terraform else None)
        for language in self.of("language") if self.tool is OPENTOFU else ():
            for compatible in language.children("compatible_with"):
                if argument := compatible.arguments.get("opentofu"):
                    found += _requirement(argument.place, argument.expression, binds_before=None)
        return found

    def _required_versions(self) -> Iterator[tuple[Place, Node]]:
        """Yield each `required_version`, even from a file that has a syntax error elsewhere."""
        for settings in self.of("terraform"):
            if argument := settings.arguments.get("required_version"):
                yield argument.place, argument.expression
        for file in self.files:
            if file.broken_at is None or b"required_version" not in file.source:
                continue
            for match in re.finditer(_COMMENT_OR_REQUIREMENT, file.source, re.S):
                if constraint := match.group(1):
                    yield Place(file, match.start()), Literal(match.span(1), constraint.decode(errors="replace"))


def _requirement(place: Place, written: Node, binds_before: tuple[int, int] | None) -> Iterator[Requirement]:
    if isinstance(written, Literal) and (constraint := parse_constraint(str(written.value))):
        yield Requirement(constraint, place, binds_before, written)


def loaded_names(names: list[str]) -> list[str]:
    """Return the files that are loaded: not hidden ones, such as editors' locks, nor a .tf with a .tofu twin."""
    shadowed = set()
    for name in names:
        if ".tofu" in name and re.search(r"\.tofu[a-z]*(\.\w+)?$", name):
            shadowed.add("tf".join(name.rsplit("tofu", 1)))
    return [name for name in names if not name.startswith(".") and name not in shadowed]


def read_folder(world: World, tool: Tool, path: str) -> Folder:
    files, problems = _read_files(world, path, tool.suffixes)
    return Folder(path, tool, files, problems)


def read_tests(world: World, tool: Tool, path: str) -> tuple[list[File], list[Problem]]:
    suffixes = _TEST_SUFFIXES + _OPENTOFU_TEST_SUFFIXES if tool is OPENTOFU else _TEST_SUFFIXES
    return _read_files(world, path, suffixes)


def _read_files(world: World, path: str, suffixes: tuple[str, ...]) -> tuple[list[File], list[Problem]]:
    files = []
    problems = []
    for name in loaded_names(world.names(path, suffixes)):
        file_path = os.path.join(path, name)
        try:
            source = world.read(file_path)
        except OSError as error:
            problems.append(Problem(Place(File(file_path, b""), 0), f"cannot be read: {error.strerror}", limit=True))
            continue
        if source is not None:
            files.append(File(file_path, source))
    if files:
        problems += _fill_in_from_cache(world, files, path + "".join(suffixes))
    return files, problems


def _fill_in_from_cache(world: World, files: list[File], key: str) -> list[Problem]:
    readers = [world.signature(os.path.join(os.path.dirname(__file__), reader)) for reader in _READERS]
    stored_readers, known = cache.get(world, "outlines", key) or (None, {})
    if stored_readers != readers:
        known = {}
    outlines = dict(known)
    problems = fill_in(files, outlines)
    if outlines.keys() != known.keys():
        cache.put(world, "outlines", key, (readers, outlines))
    return problems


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
            problems.append(Problem(Place(file, 0), f"is nested more than {MAX_DEPTH} deep", limit=True))
            continue
        raw, file.broken_at = Outline._make(outlines[key])
        file.blocks = [Block(file, block) for block in raw]
        if file.broken_at is not None:
            problems.append(Problem(Place(file, file.broken_at), "has syntax that tfwrap cannot read", limit=False))
    for key in unused:
        del outlines[key]
    return problems


def _parse(source: bytes, is_json: bool) -> Outline:
    if is_json:
        from tfwrap.language.json_syntax import outline
    else:
        from tfwrap.language.hcl_outline import outline
    return outline(source)
