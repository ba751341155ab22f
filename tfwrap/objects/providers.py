"""Which providers a module requires, and which provider configuration a block uses."""

import re
from typing import NamedTuple

from tfwrap.language.blocks import Argument, Block
from tfwrap.language.folder import Folder
from tfwrap.language.syntax import Literal, Node, Object, traversal
from tfwrap.objects.provider_source import ProviderSource, implied_source, parse_provider_source


class ProviderName(NamedTuple):
    """A provider configuration. The binary matches them by source, not by the local name in each module."""

    source: ProviderSource
    alias: str


def required_providers(folder: Folder) -> dict[str, Argument]:
    """Return the entries of a module's `required_providers`, by local name. One in an override file wins."""
    found: dict[str, Argument] = {}
    for settings in folder.of("terraform"):
        for block in settings.children("required_providers"):
            found |= block.arguments
    return found


def local_names(folder: Folder) -> set[str]:
    """Return every name by which a module may mean a provider: declared, configured, or implied by a type."""
    names = set(required_providers(folder))
    for kind in ("resource", "data", "ephemeral", "provider"):
        names.update(block.labels[0].partition("_")[0] for block in folder.of(kind) if block.labels)
    return names


def source_of(folder: Folder, local_name: str) -> ProviderSource:
    """Return the full source that a local name means in one module."""
    entry = required_providers(folder).get(local_name)
    members = entry.expression.named_members() if entry and isinstance(entry.expression, Object) else {}
    written = members.get("source")
    source = parse_provider_source(str(written.value)) if isinstance(written, Literal) else None
    return (source or implied_source(local_name)).for_tool(folder.tool)


def providers_in(folder: Folder) -> dict[ProviderName, Block]:
    found = {}
    for block in folder.of("provider"):
        alias = block.literal("alias") or ""
        found[ProviderName(source_of(folder, block.name), str(alias))] = block
    return found


def provider_of(block: Block, folder: Folder, resource_type: str = "") -> ProviderName:
    if "provider" in block.arguments:
        return _named_by(block.arguments["provider"].expression, folder)
    implied = re.split(r"[_.]", resource_type or block.labels[0])[0]
    return ProviderName(source_of(folder, implied), "")


def providers_passed(call: Block, caller: Folder, child: Folder) -> dict[ProviderName, ProviderName]:
    """Map each provider configuration that a call passes from its name in the child to its name in the caller."""
    mapping = call.expression("providers")
    if not isinstance(mapping, Object):
        return {}
    pairs = zip(mapping.keys, mapping.values, strict=True)
    return {_named_by(inner, child): _named_by(outer, caller) for inner, outer in pairs}


def _named_by(node: Node, folder: Folder) -> ProviderName:
    """Resolve a name such as `aws.west`, which may be in quotes."""
    text = str(node.value) if isinstance(node, Literal) else ".".join(traversal(node))
    name, _, alias = text.partition(".")
    return ProviderName(source_of(folder, name), alias)
