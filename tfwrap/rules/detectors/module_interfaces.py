"""Where a module call, or an address that leads through one, meets what the module declares."""

import re
from collections.abc import Iterator

from tfwrap.language.blocks import Argument, Block
from tfwrap.language.folder import Folder
from tfwrap.language.syntax import FunctionCall, Names, Reference, references
from tfwrap.language.tree import Call, Module
from tfwrap.objects.moves import declaration, endpoint
from tfwrap.rules import prefilter, reach
from tfwrap.rules.context import Context, Instances
from tfwrap.rules.detectors.search import blocks_of, into_missing_module, refer_to
from tfwrap.rules.rule import Hit, argument_hit, node_hit
from tfwrap.rules.triggers import Triggers

_AN_OBJECT = {"target": {"block": ["resource", "data"]}}
_DOTTED_NAME = rb"\w\w\w+\.[\w-]+"
_NAMING_ONLY = ("moved", "removed", "import")


def init_needs_module_arguments(context: Context) -> Iterator[Hit]:
    for module in context.config.readable:
        for call, child in _readable_calls(module):
            for declared in child.of("variable"):
                has_value = declared.name in call.block.inputs or "default" in declared.arguments
                if not has_value and not declared.is_true("const"):
                    yield Hit(call.block.place, call.block, detail=f"no value is given for {declared.name!r}")


def try_on_missing_module_output(context: Context) -> Iterator[Hit]:
    for module in context.config.readable:
        single = {call.block.name: child for call, child in _readable_calls(module) if not call.block.repetition}
        if not single:
            continue
        for argument in prefilter.arguments_with(module.folder, [b"try", b"can"], called=True):
            for reference in _module_references(argument):
                match reference.names:
                    case (_, name, output, *_) if name in single and not single[name].named("output", output):
                        yield node_hit(argument, reference)


def empty_module_with_typed_outputs(context: Context) -> Iterator[Hit]:
    for module in context.config.readable:
        for call, child in _readable_calls(module):
            if call.block.repetition and all(map(_is_fully_typed, child.of("output"))):
                yield from _references_while_empty(context, module, call.block)


def _is_fully_typed(output: Block) -> bool:
    return "type" in output.arguments and not re.search(rb"\bany\b", output.arguments["type"].text)


def _references_while_empty(context: Context, module: Module, call: Block) -> Iterator[Hit]:
    empty = [scope for scope in context.evaluator.scopes[module] if context.instances(call, scope) is Instances.NONE]
    if not empty:
        return
    for argument in prefilter.arguments_with(module.folder, [call.name.encode()], called=False):
        if argument.name == "depends_on" or argument.block.type in _NAMING_ONLY:
            continue
        # References are looked up before the expression runs, so neither try() nor a condition helps.
        reached = {reach.evaluated(context, argument, (), scope, instances=True) for scope in empty}
        if reached == {False}:
            continue
        for reference in _module_references(argument):
            if reference.names[:2] == ("module", call.name):
                yield node_hit(argument, reference, reach.severity_of(True in reached))


def import_for_each_single_resource(context: Context) -> Iterator[Hit]:
    """Find imports with for_each into a child module's resource that has no count or for_each of its own."""
    root = context.config.root
    for block in root.folder.of("import"):
        is_in_a_child = block.repetition and block.names("to")[:1] == ("module",)
        target = declaration(root, endpoint(block, "to")) if is_in_a_child else None
        if target and target.type == "resource" and not target.repetition:
            yield Hit(block.place, block)


def moved_into_missing_module(context: Context) -> Iterator[Hit]:
    for block, module in blocks_of(context, "moved"):
        yield from into_missing_module(block, module)


def provider_function_during_init(context: Context) -> Iterator[Hit]:
    for module in context.config.readable:
        if not module.folder.mentions(b"::"):
            continue
        for argument in _evaluated_by_init(module.folder):
            for node, guards in reach.parts(argument.expression):
                if isinstance(node, FunctionCall) and node.name.startswith("provider::") and not guards:
                    yield node_hit(argument, node)


def _evaluated_by_init(folder: Folder) -> Iterator[Argument]:
    """The locals and validation conditions that module calls lead to, and the conditions of const variables."""
    pending: list[Names] = [("var", block.name) for block in folder.of("variable") if block.is_true("const")]
    for call in folder.of("module"):
        for name, argument in call.arguments.items():
            if name not in ("count", "for_each", "depends_on", "providers"):
                pending += _named_in(argument)
    seen = set()
    while pending:
        names = pending.pop()
        if names in seen:
            continue
        seen.add(names)
        match names:
            case ("local", name) if name in folder.locals:
                yield folder.locals[name]
                pending += _named_in(folder.locals[name])
            case ("var", name) if declared := folder.named("variable", name):
                yield from _conditions(declared)


def _named_in(argument: Argument) -> list[Names]:
    return [reference.names[:2] for reference in references(argument.expression)]


def _conditions(variable: Block) -> Iterator[Argument]:
    for validation in variable.children("validation"):
        if "condition" in validation.arguments:
            yield validation.arguments["condition"]


def override_module_with_repetition(context: Context) -> Iterator[Hit]:
    for override, folder in _overridden(context):
        for block in folder.blocks:
            if block.repetition and refer_to([block.repetition], ("local",)):
                yield Hit(override.place, override, related=((block.repetition.place, "this is still evaluated"),))


def override_module_with_provider(context: Context) -> Iterator[Hit]:
    for override, folder in _overridden(context):
        for provider in folder.of("provider"):
            if refer_to(provider.all_arguments(), ("local",), ("var",)):
                yield Hit(override.place, override, related=((provider.place, "this is still evaluated"),))


def _overridden(context: Context) -> Iterator[tuple[Block, Folder]]:
    """Each override_module block, with the module it names and every module beneath that."""
    root = context.config.root
    if not root.calls:
        return
    for top in context.test_blocks:
        if top.children("module"):
            continue  # it tests another configuration
        for block in top.walk():
            module, _ = root.descend(block.names("target")) if block.type == "override_module" else (None, ())
            if module and module is not root:
                for folder in _folders_beneath(module):
                    yield block, folder


def _folders_beneath(module: Module) -> list[Folder]:
    found = [module]
    for each in found:
        for call in each.calls.values():
            if call.module and call.module not in found:
                found.append(call.module)
    return [each.folder for each in found if not each.folder.problems]


def validation_blocks_destroy(context: Context) -> Iterator[Hit]:
    """Conditions that reach a resource by some way other than the variable they are about."""
    patterns = Triggers(context).patterns
    for declared, module in blocks_of(context, "variable"):
        if not module.folder.mentions(b"validation"):
            continue
        for condition in _conditions(declared):
            if set(re.findall(_DOTTED_NAME, condition.text)) <= {f"var.{declared.name}".encode()}:
                continue  # which spares parsing it
            others = [each for each in references(condition.expression) if each.names[:2] != ("var", declared.name)]
            scopes = context.evaluator.scopes[module]
            if any(patterns.holds(_AN_OBJECT, other, scope) for other in others for scope in scopes):
                yield argument_hit(condition)


def _readable_calls(module: Module) -> Iterator[tuple[Call, Folder]]:
    for call in module.calls.values():
        if call.module and not call.module.folder.problems:
            yield call, call.module.folder


def _module_references(argument: Argument) -> Iterator[Reference]:
    if b"module" not in argument.text:
        return
    for reference in references(argument.expression):
        if reference.names[0] == "module" and len(reference.names) > 1:
            yield reference
