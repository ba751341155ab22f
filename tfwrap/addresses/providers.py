"""Which provider configuration a block uses. The binary matches them by source, not by the name in each module."""

import re
from typing import NamedTuple

from tfwrap.language.blocks import Block
from tfwrap.language.folder import Folder
from tfwrap.language.syntax import Literal, Node, Object, traversal


class ProviderName(NamedTuple):
    source: str  # as NAMESPACE/TYPE
    alias: str

    @staticmethod
    def local(folder: Folder, name: str, alias: str = "") -> "ProviderName":
        """What a name means in one module."""
        source = f"hashicorp/{name}"
        for settings in folder.of("terraform"):
            for block in settings.children("required_providers"):
                if name in block.arguments:
                    source = _source_in(block.arguments[name].expression) or source
        return ProviderName(provider_source(source), alias)


def provider_source(text: str) -> str:
    """Without the registry, which differs between the tools."""
    *_, namespace, type_ = ["hashicorp", *text.lower().split("/")]
    return f"{'hashicorp' if namespace == 'builtin' else namespace}/{type_}"


def _source_in(requirement: Node) -> str | None:
    if not isinstance(requirement, Object):
        return None
    source = requirement.named_members().get("source")
    return str(source.value) if isinstance(source, Literal) else None


def providers_in(folder: Folder) -> dict[ProviderName, Block]:
    found = {}
    for block in folder.of("provider"):
        alias = block.literal("alias") or ""
        found[ProviderName.local(folder, block.name, str(alias))] = block
    return found


def provider_of(block: Block, folder: Folder, resource_type: str = "") -> ProviderName:
    if "provider" in block.arguments:
        return _named_by(block.arguments["provider"].expression, folder)
    implied = re.split(r"[_.]", resource_type or block.labels[0])[0]
    return ProviderName.local(folder, implied)


def providers_passed(call: Block, caller: Folder, child: Folder) -> dict[ProviderName, ProviderName]:
    """For each name in the child, the name in the caller."""
    mapping = call.arguments["providers"].expression if "providers" in call.arguments else None
    if not isinstance(mapping, Object):
        return {}
    pairs = zip(mapping.keys, mapping.values, strict=True)
    return {_named_by(inner, child): _named_by(outer, caller) for inner, outer in pairs}


def _named_by(node: Node, folder: Folder) -> ProviderName:
    """`aws.west`, which may be in quotes."""
    text = str(node.value) if isinstance(node, Literal) else ".".join(traversal(node))
    name, _, alias = text.partition(".")
    return ProviderName.local(folder, name, alias)
