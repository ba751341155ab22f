"""Where a module call, or an address that leads through one, meets what the module declares."""

import re
from collections.abc import Iterator

from tfwrap.language.blocks import Argument, Block
from tfwrap.language.folder import Folder
from tfwrap.language.syntax import Node, walk
from tfwrap.language.tree import Module
from tfwrap.rules import needles, reach
from tfwrap.rules.context import Context
from tfwrap.rules.detectors.search import refer_to
from tfwrap.rules.rule import Hit, node_hit
from tfwrap.rules.triggers import Triggers

_OBJECT = {"target": {"block": ["resource", "data"]}}
_REFERENCE = re.compile(rb"\w\w\w+\.[\w-]+")  # spares parsing a condition that names only its own variable


def missing_argument(context: Context) -> Iterator[Hit]:
    for module in context.config.readable:
        for block, _, child in module.calls.values():
            for declared in child.folder.of("variable") if child and not child.folder.problems else ():
                given = declared.name in block.arguments or "default" in declared.arguments
                if not given and declared.literal("const") is not True:
                    yield Hit(block.place, block, detail=f"no value is given for {declared.name!r}")


def missing_output(context: Context) -> Iterator[Hit]:
    for module in context.config.readable:
        folder = module.folder
        guarded = needles.arguments_with(folder, [b"try", b"can"], called=True) if module.calls else ()
        for argument in guarded:
            for node in _module_references(argument):
                call = module.calls.get(node.value[1])
                if call is None or call.module is None or call.module.folder.problems or call.block.repetition:
                    continue
                if len(node.value) > 2 and not call.module.folder.named("output", node.value[2]):
                    yield node_hit(argument, node)


def empty_with_typed_outputs(context: Context) -> Iterator[Hit]:
    """A module with no outputs at all counts as fully typed too."""
    for module in context.config.readable:
        for name, (block, _, child) in module.calls.items():
            if not block.repetition or child is None or child.folder.problems:
                continue
            types = [output.arguments.get("type") for output in child.folder.of("output")]
            if not all(type_ and not re.search(rb"\bany\b", type_.text) for type_ in types):
                continue
            scopes = context.evaluator.scopes[module]
            empty = [scope for scope in scopes if context.instances(block, scope) == "none"]
            for argument in needles.arguments_with(module.folder, [name.encode()], called=False) if empty else ():
                if argument.name == "depends_on" or argument.block.type in ("moved", "removed", "import"):
                    continue
                # References are looked up before the expression runs, so neither try() nor a condition helps.
                reached = {reach.evaluated(context, argument, (), scope, instances=True) for scope in empty}
                for node in _module_references(argument) if reached != {False} else ():
                    if node.value[1] == name:
                        severity = "error" if True in reached else "warning"
                        yield node_hit(argument, node, severity)


def import_into_missing(context: Context) -> Iterator[Hit]:
    root = context.config.root
    for block in root.folder.of("import"):
        # With a key on the resource, a check after planning catches it.
        if "to" in block.arguments and block.arguments["to"].expression.kind != "index":
            yield from _if_module_is_missing(root, block)


def repeated_import_into_single(context: Context) -> Iterator[Hit]:
    """For a target in a child module, where only the resource's own count or for_each is considered."""
    for block in context.config.root.folder.of("import"):
        names = block.names("to")
        target = context.config.root.resource_at(names) if block.repetition and names[:1] == ("module",) else None
        if target and not target.repetition:
            yield Hit(block.place, block)


def moved_into_missing(context: Context) -> Iterator[Hit]:
    for module in context.config.readable:
        for block in module.folder.of("moved"):
            if "to" in block.arguments:
                yield from _if_module_is_missing(module, block)


def provider_function_in_init(context: Context) -> Iterator[Hit]:
    for module in context.config.readable:
        if module.folder.mentions(b"::"):
            for argument in _evaluated_by_init(module.folder):
                for node, guards in reach.parts(argument.expression):
                    if node.kind == "call" and node.value.startswith("provider::") and not guards:
                        yield node_hit(argument, node)


def overridden_repetition(context: Context) -> Iterator[Hit]:
    for override, folder in _overridden(context):
        for block in folder.blocks:
            if block.repetition and refer_to([block.repetition], ("local",)):
                yield Hit(override.place, override, related=((block.repetition.place, "this is still evaluated"),))


def overridden_provider(context: Context) -> Iterator[Hit]:
    for override, folder in _overridden(context):
        for provider in folder.of("provider"):
            if refer_to(provider.all_arguments(), ("local",), ("var",)):
                yield Hit(override.place, override, related=((provider.place, "this is still evaluated"),))


def validation_of_other_objects(context: Context) -> Iterator[Hit]:
    """Conditions that reach a resource by some way other than the variable they are about."""
    patterns = Triggers(context).patterns
    for module in context.config.readable:
        for declared in module.folder.of("variable") if module.folder.mentions(b"validation") else ():
            own = "var", declared.name
            for rule in declared.children("validation"):
                condition = rule.arguments.get("condition")
                if condition is None or not {*_REFERENCE.findall(condition.text)} - {".".join(own).encode()}:
                    continue
                others = [n for n in walk(condition.expression) if n.kind == "reference" and n.value[:2] != own]
                scopes = context.evaluator.scopes[module]
                if any(patterns.holds(_OBJECT, node, scope) for node in others for scope in scopes):
                    yield Hit(condition.place, rule)


def _module_references(argument: Argument) -> Iterator[Node]:
    for node in walk(argument.expression) if b"module" in argument.text else ():
        if node.kind == "reference" and node.value[0] == "module" and len(node.value) > 1:
            yield node


def _if_module_is_missing(module: Module | None, block: Block) -> Iterator[Hit]:
    """For a block whose `to` is a resource. A module's own address has nothing after its last call."""
    names = block.names("to")
    depth = 0
    while names[depth : depth + 1] == ("module",):
        depth += 2
    for name in names[1:depth:2] if len(names) > depth else ():
        if module is None or module.folder.problems:
            return
        if name not in module.calls:
            yield Hit(block.arguments["to"].place, block, detail=f"there is no module {name!r} there")
            return
        module = module.calls[name].module


def _evaluated_by_init(folder: Folder) -> Iterator[Argument]:
    """The locals and validation conditions that module calls lead to, and the conditions of const variables."""
    pending = [
        node.value[:2]
        for call in folder.of("module")
        for name, argument in call.arguments.items()
        if name not in ("count", "for_each", "depends_on", "providers")
        for node in walk(argument.expression)
        if node.kind == "reference"
    ]
    pending += [("var", block.name) for block in folder.of("variable") if block.literal("const") is True]
    seen = set()
    for names in pending:
        if names in seen:
            continue
        seen.add(names)
        if names[0] == "local" and (local := folder.locals.get(names[-1])):
            yield local
            pending += [node.value[:2] for node in walk(local.expression) if node.kind == "reference"]
        elif names[0] == "var" and (declared := folder.named("variable", names[-1])):
            rules = declared.children("validation")
            yield from (rule.arguments["condition"] for rule in rules if "condition" in rule.arguments)


def _overridden(context: Context) -> Iterator[tuple[Block, Folder]]:
    """Each override_module block, with the module it names and every module beneath that."""
    for top in context.test_blocks if context.config.root.calls else ():
        for block in top.walk() if not top.children("module") else ():
            if block.type != "override_module" or "target" not in block.arguments:
                continue
            module, _ = context.config.root.descend(block.names("target"))
            found = [module] if module and module.callers else []
            for each in found:
                found += {call.module for call in each.calls.values() if call.module} - set(found)
                if not each.folder.problems:
                    yield block, each.folder
