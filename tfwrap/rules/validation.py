"""Whether the binary holds a block to the provider's schema whatever the values are."""

from tfwrap.language.blocks import Block
from tfwrap.language.tree import Configuration, Module
from tfwrap.objects.providers import ProviderName, provider_of, providers_in, providers_passed
from tfwrap.rules.rule import Hit


def is_always_validated(hit: Hit, config: Configuration) -> bool:
    """False inside a `dynamic` block, which may make no block, and in a provider configuration that nothing uses."""
    if hit.block is None:
        return True
    holder = hit.block if hit.argument else hit.block.parent
    if holder and any(block.type == "dynamic" for block in holder.ancestry()):
        return False
    return hit.block.top.type != "provider" or _is_used(hit.block.top, config)


def _is_used(provider: Block, config: Configuration) -> bool:
    for module in config.readable:
        for name, block in providers_in(module.folder).items():
            if block is provider and _uses(module, name, set()):
                return True
    return False


def _uses(module: Module, name: ProviderName, seen: set[tuple[Module, ProviderName]]) -> bool:
    """True if a resource in the module, or in one beneath it, uses the provider configuration of this name."""
    if (module, name) in seen:
        return False
    seen.add((module, name))
    folder = module.folder
    resources = (*folder.of("resource"), *folder.of("data"))
    if any(block.labels and provider_of(block, folder) == name for block in resources):
        return True
    for call in module.calls.values():
        if call.module is None:
            continue
        child = call.module.folder
        passed = providers_passed(call.block, folder, child)
        names = [inner for inner, outer in passed.items() if outer == name]
        if not name.alias and "providers" not in call.block.arguments:
            names.append(name)
        if any(inner not in providers_in(child) and _uses(call.module, inner, seen) for inner in names):
            return True
    return False
