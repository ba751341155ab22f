"""Provider configurations in child modules, and how providers are passed to them."""

from collections.abc import Callable, Iterator

from tfwrap.base.tools import TERRAFORM
from tfwrap.language.blocks import Argument, Block, Place
from tfwrap.language.folder import Folder
from tfwrap.language.syntax import Node
from tfwrap.language.tree import Call, Module
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit

Restriction = Callable[[Block], Argument | None]


def in_repeated_module(context: Context) -> Iterator[Hit]:
    return _in_restricted_module(context, _restriction)


def in_enabled_module(context: Context) -> Iterator[Hit]:
    return _in_restricted_module(context, lambda block: block.enabled)


def _in_restricted_module(context: Context, restriction: Restriction) -> Iterator[Hit]:
    if _any_in_children(context):
        for module, call in _beneath_restricted(context, restriction).items():
            yield from _hits(module, restriction(call.block), "this call reaches it, and uses")


def above_repeated_call(context: Context) -> Iterator[Hit]:
    """1.2.0 sets its flag while looping over a module's calls, then checks that module's own providers."""
    if _any_in_children(context):
        invalid = _beneath_restricted(context)
        for module in context.config.readable:
            if module.callers and module not in invalid and (calls := _restricted_calls(module)):
                yield from _hits(module, _restriction(calls[0].block), "the same module has this call, which uses")


def beside_repeated_call(context: Context) -> Iterator[Hit]:
    """In 1.2.0 the flag also reaches whichever sibling calls the loop happens to visit later."""
    if not _any_in_children(context):
        return
    invalid = _beneath_restricted(context)
    exposed: dict[Module, Call] = {}
    for module in context.config.modules:
        cause = next(iter(_restricted_calls(module)), exposed.get(module))
        for call in module.calls.values():
            if cause and call.module and call.module not in invalid:
                exposed.setdefault(call.module, cause)
    for module, cause in exposed.items():
        if not _restricted_calls(module):  # else it fails on every run, which is the other rule
            yield from _hits(module, _restriction(cause.block), "this call does not reach it, but uses")


def computed_reference(context: Context) -> Iterator[Hit]:
    for module in context.config.readable:
        folder = module.folder
        for block in (
            folder.of("module") + folder.of("resource") + folder.of("data") if folder.mentions(b"provider") else ()
        ):
            if given := block.arguments.get("providers" if block.type == "module" else "provider"):
                node = given.expression
                values = [node] if block.type != "module" else node.parts[1::2] if node.kind == "object" else []
                yield from (
                    Hit(Place(given.block.file, each.at), block) for each in values if _is_computed(each, folder)
                )


def _is_computed(node: Node, folder: Folder) -> bool:
    if node.kind == "index":
        # OpenTofu may index a provider that has for_each.
        return folder.tool is TERRAFORM or _is_computed(node.parts[0], folder)
    if node.kind != "reference":
        return node.kind not in ("literal", "opaque")
    # `local.east` may just as well be a configuration of the provider named local.
    named = folder.named("provider", *node.value) or folder.mentions(b"configuration_aliases")
    is_local = node.value[0] == "local" and node.value[-1] in folder.locals and not named
    return is_local or node.value[0] in ("var", "each") or len(node.value) > 2


def _any_in_children(context: Context) -> bool:
    return any(module.folder.of("provider") for module in context.config.modules[1:])


def _restriction(block: Block) -> Argument | None:
    waits = block.arguments.get("depends_on")
    return block.repetition or (waits if waits and waits.expression.parts else None)


def _restricted_calls(module: Module) -> list[Call]:
    return [call for call in module.calls.values() if _restriction(call.block)]


def _beneath_restricted(context: Context, restriction: Restriction = _restriction) -> dict[Module, Call]:
    found: dict[Module, Call] = {}
    for module in context.config.modules:
        for call in module.calls.values():
            if call.module and (cause := call if restriction(call.block) else found.get(module)):
                found.setdefault(call.module, cause)
    return found


def _hits(module: Module, argument: Argument | None, relation: str) -> Iterator[Hit]:
    for provider in [] if module.folder.problems else module.folder.of("provider"):
        # An empty or alias-only block stands for a configuration that is passed in.
        if argument and (provider.blocks or provider.arguments.keys() - {"alias"}):
            detail = f"{module.path} configures provider {provider.name!r} here"
            yield Hit(
                provider.place, provider, detail=detail, related=((argument.place, f"{relation} {argument.name}"),)
            )
