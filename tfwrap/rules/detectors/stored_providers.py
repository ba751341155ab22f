"""Objects in the state whose provider or type is not the one that the configuration or the lock file has now."""

import re
from collections import Counter
from collections.abc import Iterator

from tfwrap.facts.state import Resource
from tfwrap.language.blocks import Block
from tfwrap.language.folder import Folder
from tfwrap.rules.context import Context
from tfwrap.rules.detectors.imports import provider_sources
from tfwrap.rules.detectors.search import locked_providers
from tfwrap.rules.rule import Hit
from tfwrap.rules.stored import address_of, stored

_OPENTOFU_REGISTRY = "registry.opentofu.org"
_TERRAFORM_REGISTRY = "registry.terraform.io"
_BUILT_IN = "terraform.io/builtin/terraform"
_STORED = r'provider\["([^"]+)"\]'


def changed_address(context: Context) -> Iterator[Hit]:
    """OpenTofu only. Each provider that has lost a resource to another is reported once."""
    locked = locked_providers(context)
    if not _has_related_pair(locked) or context.state is None:
        return
    reported = set()
    for resource in context.state.resources:
        module, names = context.config.root.descend(address_of(resource))
        block = module.resource_at(names) if module else None
        if module is None or block is None or resource.mode != "managed":
            continue
        old = _stored_address(resource)
        new = _configured_address(block, module.folder)
        # OpenTofu moves an object to its own registry by itself, unless the configuration names the other one.
        same = new in (old, old.replace(_TERRAFORM_REGISTRY, _OPENTOFU_REGISTRY))
        if old in locked and new in locked and not same and (old, new) not in reported:
            reported.add((old, new))
            yield Hit(block.place, block, detail=f"the state has {old}, and the configuration has {new}")


def not_installed(context: Context) -> Iterator[Hit]:
    """Providers that the state needs and the lock file lacks. With no lock file, `init` has yet to run."""
    locked = locked_providers(context)
    if not locked or context.state is None:
        return
    installed = {_without_host(address) for address in locked}
    for resource in context.state.resources:
        address = _stored_address(resource)
        if address not in ("", _BUILT_IN) and _without_host(address) not in installed:
            yield Hit(detail=f"the state needs {address}")
            return


def pending_change_of_type(context: Context) -> Iterator[Hit]:
    """`moved` blocks that have yet to take an object to another resource type of a provider."""
    for module in context.config.readable:
        for block in module.folder.of("moved"):
            old = _resource_type(block, "from")
            new = _resource_type(block, "to")
            if not old or new in ("", old, "terraform_data"):
                continue
            for scope in context.evaluator.scopes[module]:
                if stored(context, block, scope).has_any:
                    yield Hit(block.place, block)


def _resource_type(moved: Block, argument: str) -> str:
    """Empty for the address of a module."""
    match moved.names(argument):
        case (*_, type_, _) if type_ != "module":
            return type_
    return ""


def _has_related_pair(addresses: set[str]) -> bool:
    """Whether two may have the same resource types, as google and google-beta do. If not, no state is fetched."""
    families: Counter[str] = Counter()
    for address in addresses:
        _, _, name = address.rpartition("/")
        family, _, _ = name.partition("-")
        families[family] += 1
    return any(count > 1 for count in families.values())


def _stored_address(resource: Resource) -> str:
    """Empty in a state from before 0.13."""
    match = re.search(_STORED, resource.provider)
    return match.group(1).lower() if match else ""


def _configured_address(resource: Block, folder: Folder) -> str:
    type_, *_ = resource.labels
    implied, _, _ = type_.partition("_")
    name, *_ = resource.names("provider") or (implied,)
    source = provider_sources(folder).get(name) or name
    if "/" not in source:
        source = f"hashicorp/{source}"
    if source.count("/") == 1:
        source = f"{_OPENTOFU_REGISTRY}/{source}"
    return source.lower()


def _without_host(address: str) -> str:
    _, _, rest = address.partition("/")
    return rest
