"""Provider configurations in child modules, and how providers are passed to them."""

from collections.abc import Callable, Iterator

from tfwrap.base.tools import TERRAFORM
from tfwrap.language.blocks import Argument, Block
from tfwrap.language.folder import Folder
from tfwrap.language.syntax import Index, Literal, Node, Object, Opaque, Reference
from tfwrap.language.tree import Call, Module
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit, node_hit

Restriction = Callable[[Block], Argument | None]


def provider_in_repeated_module(context: Context) -> Iterator[Hit]:
    return _in_restricted_module(context, _restriction)


def provider_in_enabled_module(context: Context) -> Iterator[Hit]:
    return _in_restricted_module(context, lambda block: block.enabled)


def _in_restricted_module(context: Context, restriction: Restriction) -> Iterator[Hit]:
    if _any_in_children(context):
        for module, call in _beneath_restricted(context, restriction).items():
            yield from _hits(module, restriction(call.block), "this call reaches it, and uses")


def provider_above_repeated_call(context: Context) -> Iterator[Hit]:
    """Find providers in a module that makes a repeated call. 1.2.0 sets its flag at the call, then checks them."""
    if _any_in_children(context):
        invalid = _beneath_restricted(context)
        for module in context.config.readable:
            if module.callers and module not in invalid and (calls := _restricted_calls(module)):
                yield from _hits(module, _restriction(calls[0].block), "the same module has this call, which uses")


def sibling_provider(context: Context) -> Iterator[Hit]:
    """Find providers beneath the sibling of a repeated call. In 1.2.0 the flag reaches any sibling visited later."""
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


def computed_provider_reference(context: Context) -> Iterator[Hit]:
    for module in context.config.readable:
        for argument, node in provider_choices(module.folder):
            if _is_computed(node, module.folder):
                yield node_hit(argument, node)


def provider_choices(folder: Folder) -> Iterator[tuple[Argument, Node]]:
    """Each expression that names a provider configuration for a resource, or passes one to a module."""
    if not folder.mentions(b"provider"):
        return
    for call in folder.of("module"):
        passed = call.arguments.get("providers")
        if passed and isinstance(passed.expression, Object):
            for node in passed.expression.values:
                yield passed, node
    for resource in folder.of("resource") + folder.of("data"):
        if chosen := resource.arguments.get("provider"):
            yield chosen, chosen.expression


def _is_computed(node: Node, folder: Folder) -> bool:
    match node:
        case Literal() | Opaque():
            return False
        case Index():
            # OpenTofu may index a provider that has for_each.
            return folder.tool is TERRAFORM or _is_computed(node.source, folder)
        case Reference(names=("local", name)):
            # `local.east` may just as well be a configuration of the provider named local.
            is_configuration = folder.named("provider", "local", name) or folder.mentions(b"configuration_aliases")
            return name in folder.locals and not is_configuration
        case Reference():
            return node.names[0] in ("var", "each") or len(node.names) > 2
    return True


def _any_in_children(context: Context) -> bool:
    return any(module.folder.of("provider") for module in context.config.modules[1:])


def _restriction(call: Block) -> Argument | None:
    """The argument that forbids the called module to configure a provider."""
    depends_on = call.arguments.get("depends_on")
    if call.repetition is None and depends_on and depends_on.expression.parts:
        return depends_on
    return call.repetition


def _restricted_calls(module: Module) -> list[Call]:
    return [call for call in module.calls.values() if _restriction(call.block)]


def _beneath_restricted(context: Context, restriction: Restriction = _restriction) -> dict[Module, Call]:
    """Each module that a restricted call leads to, with that call."""
    found: dict[Module, Call] = {}
    for module in context.config.modules:
        for call in module.calls.values():
            cause = call if restriction(call.block) else found.get(module)
            if call.module and cause:
                found.setdefault(call.module, cause)
    return found


def _hits(module: Module, argument: Argument | None, relation: str) -> Iterator[Hit]:
    if argument is None or module.folder.problems:
        return
    for provider in module.folder.of("provider"):
        # An empty or alias-only block stands for a configuration that is passed in.
        if provider.blocks or provider.arguments.keys() - {"alias"}:
            detail = f"{module.path} configures provider {provider.name!r} here"
            related = ((argument.place, f"{relation} {argument.name}"),)
            yield Hit(provider.place, provider, detail=detail, related=related)
