"""The manifest of the modules that `init` installed, and how the binary matches a call to a record in it."""

import os
from functools import cached_property
from typing import NamedTuple

from tfwrap.base.tools import TOOLS, Tool
from tfwrap.base.versions import parse_constraint, parse_version
from tfwrap.base.world import World
from tfwrap.language.blocks import Block
from tfwrap.language.module_source import ModuleSource, parse_module_source
from tfwrap.language.syntax import Literal


class InstalledModule(NamedTuple):
    """One record of `modules.json`."""

    key: str  # the names of the calls that lead to it, joined by dots; "" for the root
    source: str  # as recorded, which before Terraform 1.1 is as it was written
    version: str  # "" unless it came from a registry
    directory: str  # relative to the root module, or absolute

    def parsed_source(self, tool: Tool) -> ModuleSource | None:
        return parse_module_source(self.source, tool)

    def fits(self, call: Block) -> bool:
        """True if the binary would use this record for the call, and not ask for another `init`.

        What is computed is taken to fit, since the binary runs this record or nothing.
        """
        source = call.expression("source")
        version = call.expression("version")
        if isinstance(source, Literal) and not self._has_source(str(source.value)):
            return False
        if isinstance(version, Literal) and version.value is not None:
            return self.meets(str(version.value))
        return source is not None

    def _has_source(self, written: str) -> bool:
        """True if the record has this source as either tool reads it, so one's install can be checked for the other."""
        if written == self.source:
            return True
        for tool in TOOLS:
            source = parse_module_source(written, tool)
            if source is None:
                return False
            query_first = f"{source.package}//{source.subdirectory}"  # as Terraform 1.1 and 1.2 record it
            if source == self.parsed_source(tool) or self.source == query_first:
                return True
        return False

    def meets(self, written: str) -> bool:
        """True if the recorded version meets this constraint."""
        constraint = parse_constraint(written)
        without_build, _, _ = self.version.partition("+")
        version = parse_version(without_build)
        if constraint is None or version is None:
            return False
        if version.pre:  # only a constraint that names a prerelease of the same version allows one
            return any(term.pre and term.version.core == version.core for term in constraint.terms)
        return constraint.allows(version)


class Manifest:
    def __init__(self, records: list[InstalledModule]) -> None:
        self.records = {record.key: record for record in records}

    def representative(self, key: str) -> str | None:
        """One key for all the calls that have the same modules installed beneath them. None if this one has none."""
        return self._representatives.get(key)

    @cached_property
    def _representatives(self) -> dict[str, str]:
        beneath: dict[str, set[tuple[str | None, ...]]] = {}
        first_with: dict[frozenset[tuple[str | None, ...]], str] = {}
        representatives = {}
        for key in sorted(_with_callers(self.records), key=len, reverse=True):
            if key in beneath:
                representatives[key] = first_with.setdefault(frozenset(beneath[key]), key)
            caller, _, name = key.rpartition(".")
            _, *installed = self.records.get(key, (key,))
            beneath.setdefault(caller, set()).add((name, *installed, representatives.get(key)))
        return representatives


def _with_callers(records: dict[str, InstalledModule]) -> dict[str, None]:
    """The keys, and those of the calls above them that have no record. The root's is left out."""
    keys: dict[str, None] = {}
    for key in records:
        while key and key not in keys:
            keys[key] = None
            key, _, _ = key.rpartition(".")
    return keys


def is_computed(call: Block) -> bool:
    """True if a variable or a local decides the call's source or version."""
    given = [call.expression(name) for name in ("source", "version") if name in call.arguments]
    return not all(isinstance(node, Literal) for node in given)


def manifest_path(data_folder: str) -> str:
    return os.path.join(data_folder, "modules", "modules.json")


def read_manifest(world: World, data_folder: str) -> Manifest:
    return parse_manifest(world.read_if_possible(manifest_path(data_folder)) or b"")


def parse_manifest(data: bytes) -> Manifest:
    """Reads `modules.json`, as `init` or a saved plan has it. A damaged one is empty: the binary reports that."""
    if not data:
        return Manifest([])
    from tfwrap.language.json_depth import load_json

    try:
        document = load_json(data)
    except ValueError:
        return Manifest([])
    entries = document.get("Modules") if isinstance(document, dict) else document
    records = []
    for entry in entries if isinstance(entries, list) else ():
        match entry:
            case {"Key": str(key), "Dir": str(directory)}:
                record = InstalledModule(key, str(entry.get("Source", "")), str(entry.get("Version", "")), directory)
                records.append(_from_0_11(record, str(entry.get("Root", ""))) if ";" in key else record)
    return Manifest(records)


def _from_0_11(record: InstalledModule, subdirectory: str) -> InstalledModule:
    """Terraform 0.11 writes a key as `1.NAME#VERSION;SOURCE|NAME;SOURCE`, and keeps the subdirectory apart."""
    names = [step.partition(";")[0].partition("#")[0] for step in record.key.removeprefix("1.").split("|")]
    return record._replace(key=".".join(names), directory=os.path.join(record.directory, subdirectory))
