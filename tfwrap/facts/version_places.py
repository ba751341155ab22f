"""Where a file gives the version of a release, a provider or a module, and the edit that changes only that."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Term, Version, parse_constraint
from tfwrap.base.world import World
from tfwrap.facts.constraint_text import moved_constraint, moved_pin_value
from tfwrap.facts.terragrunt_file import generated_file
from tfwrap.facts.terragrunt_unit import Unit
from tfwrap.facts.version_spec import parse_spec
from tfwrap.language.blocks import Argument, File
from tfwrap.language.edits import Edit, apply_edits
from tfwrap.language.folder import Folder
from tfwrap.language.syntax import Literal
from tfwrap.objects.provider_constraints import as_for_providers, written_constraints
from tfwrap.objects.provider_source import ProviderSource

_VERSION_TAG = r"(.*?)(?<![\d.])(\d{1,9}\.\d{1,9}(?:\.\d{1,9})?)"
_NUMBER = r"\d+(?:\.\d+)*(?:-[\w.-]+)?"
_ESCAPE_OR_NUMBER = rb"\\u[0-9a-fA-F]{4}|(" + _NUMBER.encode() + rb")"
_PROBE = "987.654.321"  # a version that no project has
_MOST_TRIED = 50  # places where a computed version's text occurs


class Form(Enum):
    PIN = auto()
    RELEASE_CONSTRAINT = auto()
    PROVIDER_CONSTRAINT = auto()
    MODULE_CONSTRAINT = auto()
    TAG = auto()  # the numbers in a `ref`


class VersionPlace(NamedTuple):
    path: str  # real
    start: int
    end: int
    line: int
    value: str  # what the text there means, with no escapes
    form: Form
    is_whole: bool = False  # an edit writes the whole value, and not only its numbers
    is_own: bool = True  # False if tfwrap may not or cannot edit it, as in a module that was fetched
    name: str = ""  # of a release's constraint; or of the variable that a pin with no path is in
    binds_before: tuple[int, int] | None = None  # the first release line that pays it no heed

    def shown(self, world: World) -> str:
        return f"{world.shown(self.path)}:{self.line}" if self.path else self.name

    @property
    def _parts(self) -> list[tuple[str, Term]]:
        """Each term, as it is written and as it is meant."""
        constraint = parse_constraint(self.value)
        terms = constraint.terms if constraint else ()
        meant = map(as_for_providers, terms) if self.form is Form.PROVIDER_CONSTRAINT else terms
        return list(zip(self.value.split(","), meant, strict=False))

    @property
    def terms(self) -> list[Term]:
        return [term for _, term in self._parts]

    @property
    def is_exact(self) -> bool:
        if self.form is Form.PIN:
            spec = parse_spec(self.value)
            return spec is not None and spec.exact is not None
        return any(term.operator == "=" for term in self.terms)

    def allows(self, version: Version) -> bool:
        if self.form is Form.PIN:
            spec = parse_spec(self.value)
            return spec is not None and spec.allows(version)
        is_ignored = self.binds_before is not None and version.line >= self.binds_before
        return is_ignored or all(term.allows(version) for term in self.terms)

    def moved(self, target: Version) -> "VersionPlace | None":
        """Return this place with a value of the same form that allows the version. None if there is none."""
        if self.form is Form.PIN:
            spec = parse_spec(self.value)
            value = moved_pin_value(spec, target) if spec else None
            return self._replace(value=value) if value else None
        if self.form is Form.TAG:
            return self._replace(value=".".join(map(str, target.core[: self.value.count(".") + 1])))
        parts = []
        for text, term in self._parts:
            if term.allows(target):
                parts.append(text)
            elif term.operator == "~>" and "." not in text:
                parts.append(re.sub(r"\d+", str(target.major), text))
            elif (moved := moved_constraint(text, target)) is not None:
                parts.append(moved)
            else:
                return None
        return self._replace(value=",".join(parts))

    def edit(self, content: bytes) -> Edit:
        """Return the edit that writes this value's numbers in place of those in the file."""
        if self.is_whole:
            quote = b'"' if content[self.start : self.end].startswith(b'"') else b""
            return Edit(self.start, self.end, quote + self.value.encode() + quote)
        numbers = iter(re.findall(_NUMBER, self.value))

        def renumbered(match: re.Match[bytes]) -> bytes:
            return str(next(numbers)).encode() if match.group(1) else match.group()

        return Edit(self.start, self.end, re.sub(_ESCAPE_OR_NUMBER, renumbered, content[self.start : self.end]))


def allowed_by(constraints: Iterable[str], version: Version, form: Form) -> bool:
    return all(VersionPlace("", 0, 0, 0, constraint, form).allows(version) for constraint in constraints)


def edited_files(world: World, places: Iterable[VersionPlace]) -> dict[str, bytes]:
    """Return the files in which these places have their values, bar those that would not change."""
    by_file: dict[str, set[VersionPlace]] = {}
    for place in places:
        by_file.setdefault(place.path, set()).add(place)
    files = {}
    for path, found in by_file.items():
        content = world.read(path) or b""
        edited = apply_edits(content, [place.edit(content) for place in found])
        if edited != content:
            files[path] = edited
    return files


def version_of_tag(tag: str) -> tuple[str, str] | None:
    """Split a tag such as `vpc/v1.2.0` into what comes before its numbers, and those. A prerelease gives None."""
    match = re.fullmatch(_VERSION_TAG, tag)
    if match is None or re.search(r"\d\.\d", match.group(1)):
        return None
    return match.group(1), match.group(2)


def padded_version(numbers: str) -> Version:
    major, minor, patch, *_ = map(int, f"{numbers}.0".split("."))
    return Version(major, minor, patch)


def provider_constraints(folder: Folder) -> Iterator[tuple[ProviderSource, VersionPlace]]:
    """Yield a module's constraints on providers, from `required_providers` and from `provider` blocks."""
    for source, place, node in written_constraints(folder):
        yield source, place_in(place.file, node.at, node.end, str(node.value), Form.PROVIDER_CONSTRAINT)


def generated_constraints(unit: Unit, tool: Tool) -> Iterator[tuple[ProviderSource, VersionPlace]]:
    """The same for the files that a unit's `generate` blocks write, each at its place in the Terragrunt file."""
    seen = set()
    for block in unit.generate_blocks:
        generated = generated_file(block)
        if generated and block.name not in seen:  # the unit's own block replaces an included one of its name
            file, offset = generated
            for source, place in provider_constraints(Folder(unit.directory, tool, [file], [])):
                yield source, place_in(block.file, place.start + offset, place.end + offset, place.value, place.form)
        seen.add(block.name)


def written_place(argument: Argument, value: str, form: Form) -> VersionPlace | None:
    """Return where an argument itself has a constraint, or the numbers of a `ref` or of `?version=`."""
    file = argument.block.file
    node = argument.expression
    if isinstance(node, Literal) and str(node.value) == value:
        return place_in(file, node.at, node.end, value, form)
    match = re.search(rb'(?:ref|version)=[^&"\\$]*?(%s)(?=[&"\\]|//)' % re.escape(value).encode(), argument.text)
    if match is None:
        return None
    return place_in(file, argument.value_start + match.start(1), argument.value_start + match.end(1), value, form)


def place_of_computed(argument: Argument, value: str, form: Form) -> VersionPlace:
    """Return the place of an expression whose value tfwrap knows, and cannot edit."""
    return place_in(argument.block.file, argument.value_start, argument.end, value, form)._replace(is_own=False)


def traced_place(
    world: World, paths: Iterable[str], value: str, form: Form, value_in: Callable[[World], str | None]
) -> VersionPlace | None:
    """Return where a version comes from: the one place in these files at which a change to it shows.

    `value_in` parses a world's files, and works the version out.
    """
    occurrences = []
    for path in dict.fromkeys(paths):
        file = File(path, world.read_if_possible(path) or b"")
        for match in re.finditer(rb"(?<![\d.])%s(?![\d.])" % re.escape(value).encode(), file.source):
            occurrences.append(place_in(file, *match.span(), value, form))
    for place in occurrences[:_MOST_TRIED]:
        changed = place._replace(value=_PROBE, is_whole=True)
        with suppress(TfwrapError):  # the change was to something else, and has damaged the file
            if value_in(world.with_overlay(edited_files(world, [changed]))) == _PROBE:
                return place
    return None


def place_in(file: File, start: int, end: int, value: str, form: Form) -> VersionPlace:
    return VersionPlace(os.path.realpath(file.path), start, end, file.line_at(start), value, form)
