"""The manifest of the modules that `init` installed."""

import os
import re

from tfwrap.base.versions import parse_constraint, parse_version
from tfwrap.base.world import World
from tfwrap.language.blocks import Block


class Manifest:
    def __init__(self, entries: dict[str, dict[str, str]]) -> None:
        self._entries = entries
        self.above_remote: set[str] = set()
        for key, entry in entries.items():
            if not entry.get("Source", "").startswith(("./", "../")):
                names = key.split(".")
                self.above_remote.update(".".join(names[:length]) for length in range(1, len(names)))

    def directory(self, key: str, call: Block) -> str | None:
        """Where the call's module is, unless the call has changed since it was installed."""
        entry = self._entries.get(key)
        source = call.literal("source")
        if entry is None or not isinstance(source, str) or _essence(source) != _essence(entry.get("Source", "")):
            return None
        if "version" in call.arguments:
            wanted = parse_constraint(str(call.literal("version")))
            version = parse_version(entry.get("Version", ""))
            if not wanted or not version:
                return None
            if not (wanted.allows(version) or wanted.text.lstrip("=v ") == str(version)):
                return None
        return entry.get("Dir")


def _essence(source: str) -> str:
    """A source address without what `init` adds when it records one: the registry's host, a scheme, `.git`."""
    source = re.sub(r"^(\w+::)?(\w+://)?", "", source)
    source = re.sub(r"^(registry\.terraform\.io|registry\.opentofu\.org)/", "", source)
    source = re.sub(r"^([\w.-]+@[\w.-]+):(?!\d+/)/?", r"\1/", source)
    return re.sub(r"\.git(?=$|[/?])", "", source).replace("%2F", "/").replace("//", "/")


def read_manifest(world: World, data_folder: str) -> Manifest:
    data = world.read_if_possible(os.path.join(data_folder, "modules", "modules.json"))
    return Manifest({} if data is None else _entries(data))


def _entries(data: bytes) -> dict[str, dict[str, str]]:
    """None of a damaged manifest: the binary reports it, and `init` rewrites it."""
    from tfwrap.language.json_depth import load_json

    try:
        document = load_json(data)
    except ValueError:
        return {}
    records = document.get("Modules") if isinstance(document, dict) else None
    entries = {}
    for record in records if isinstance(records, list) else ():
        if isinstance(record, dict) and "Key" in record:
            entries[str(record["Key"])] = {name: str(value) for name, value in record.items()}
    return entries
