"""Objects in the state whose provider or type is not the one that the configuration or the lock file has now."""

from collections.abc import Iterator

from tfwrap.base.tools import OPENTOFU
from tfwrap.language.blocks import Block
from tfwrap.objects.moves import declaration, modules_along
from tfwrap.objects.provider_source import BUILT_IN, ProviderSource, stored_source
from tfwrap.objects.providers import provider_of
from tfwrap.rules.context import Context
from tfwrap.rules.detectors.search import locked_providers
from tfwrap.rules.rule import Hit
from tfwrap.rules.stored import stored


def provider_change_taken_for_move(context: Context) -> Iterator[Hit]:
    """Report, once each, the providers that have lost a resource to another. Only OpenTofu has the fault."""
    locked = locked_providers(context)
    if not _has_related_pair(locked) or context.state is None:
        return
    reported = set()
    for resource in context.state.resources:
        block = declaration(context.config.root, resource.address)
        if block is None or resource.mode != "managed":
            continue
        old = stored_source(resource.provider)
        *_, module = modules_along(context.config.root, resource.address)
        new = provider_of(block, module.folder).source
        if old is None or module.folder.problems or old not in locked or new not in locked:
            continue
        # OpenTofu moves an object to its own registry by itself, unless the configuration names the other one.
        if new not in (old, old.short.for_tool(OPENTOFU)) and (old, new) not in reported:
            reported.add((old, new))
            yield Hit(block.place, block, detail=f"the state has {old}, and the configuration has {new}")


def state_needs_missing_provider(context: Context) -> Iterator[Hit]:
    """Providers that the state needs and the lock file lacks. With no lock file, `init` has yet to run."""
    locked = locked_providers(context)
    if not locked or context.state is None:
        return
    installed = {source.short for source in locked}
    for resource in context.state.resources:
        source = stored_source(resource.provider)
        if source and source != BUILT_IN and source.short not in installed:
            yield Hit(detail=f"the state needs {source}")
            return


def moved_type_names_provider_wrongly(context: Context) -> Iterator[Hit]:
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
    """Return the resource type in one address of a `moved` block, or "" if it is a module's."""
    match moved.names(argument):
        case (*_, type_, _) if type_ != "module":
            return type_
    return ""


def _has_related_pair(sources: list[ProviderSource]) -> bool:
    """Whether two may have the same resource types, as google and google-beta do. If not, no state is fetched."""
    families = {source.type.partition("-")[0] for source in sources}
    return len(families) < len(sources)
