"""Arguments that decide a resource's instances, or its import, and refer to that same resource."""

from collections.abc import Iterator
from typing import NamedTuple

from tfwrap.language.blocks import Argument, Block
from tfwrap.language.folder import Folder
from tfwrap.language.syntax import Index, Literal, Reference, references, walk
from tfwrap.rules import reach
from tfwrap.rules.context import Context, Instances
from tfwrap.rules.rule import Hit, node_hit


class _SelfReference(NamedTuple):
    hit: Hit
    names_one_instance: bool  # as a literal key makes it do


def count_refers_to_own_instance(context: Context) -> Iterator[Hit]:
    return (found.hit for found in _in_repetitions(context) if found.names_one_instance)


def count_refers_to_own_resource(context: Context) -> Iterator[Hit]:
    return (found.hit for found in _in_repetitions(context) if not found.names_one_instance)


def import_id_refers_to_target(context: Context) -> Iterator[Hit]:
    return _in_imports(context, "id")


def import_for_each_refers_to_target(context: Context) -> Iterator[Hit]:
    return _in_imports(context, "for_each")


def _in_repetitions(context: Context) -> Iterator[_SelfReference]:
    for module in context.config.readable:
        for block in module.folder.of("resource") + module.folder.of("data"):
            argument = block.repetition
            if argument is None:
                continue
            for reference in _references_to(block, argument, module.folder):
                counts = {context.module_instances(scope) for scope in context.evaluator.scopes[module]}
                if counts == {Instances.NONE}:
                    continue
                _, attributes = module.folder.target(reference.names)
                names_one_instance = not attributes and _has_literal_key(reference, argument)
                yield _SelfReference(
                    node_hit(argument, reference, reach.severity_of(Instances.SOME in counts)), names_one_instance
                )


def _has_literal_key(reference: Reference, argument: Argument) -> bool:
    for node in walk(argument.expression):
        if isinstance(node, Index) and node.source is reference:
            return isinstance(node.key, Literal)
    return False


def _in_imports(context: Context, name: str) -> Iterator[Hit]:
    folder = context.config.root.folder
    if folder.problems:
        return
    for block in folder.of("import"):
        target, _ = folder.target(block.names("to"))
        if name not in block.arguments or target is None or target.type != "resource":
            continue
        argument = block.arguments[name]
        for reference in _references_to(target, argument, folder):
            certain = reach.evaluated(context, argument, (), context.evaluator.root, instances=True)
            if certain is not False:
                yield node_hit(argument, reference, reach.severity_of(certain))


def _references_to(resource: Block, argument: Argument, folder: Folder) -> Iterator[Reference]:
    if not all(label.encode() in argument.text for label in resource.labels):
        return
    for reference in references(argument.expression):
        target, _ = folder.target(reference.names)
        if target is resource:
            yield reference
