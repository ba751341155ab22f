"""Faults in the arguments that every resource has."""

from collections.abc import Iterator

from tfwrap.language.syntax import Index, Literal, traversal
from tfwrap.rules import reach
from tfwrap.rules.context import Context
from tfwrap.rules.detectors.providers import provider_choices
from tfwrap.rules.detectors.search import blocks_of
from tfwrap.rules.rule import Hit, argument_hit, node_hit

_ATTRIBUTES = {"terraform_data": ("input", "output", "triggers_replace"), "null_resource": ("triggers",)}


def provider_instance_key_in_json(context: Context) -> Iterator[Hit]:
    for module in context.config.readable:
        if not any(file.is_json for file in module.folder.files):
            continue
        for argument, node in provider_choices(module.folder):
            is_bare = argument.block.file.is_json and b"${" not in argument.text
            if is_bare and isinstance(node, Index) and not isinstance(node.key, Literal):
                yield argument_hit(argument)


def replace_triggered_by_other_type(context: Context) -> Iterator[Hit]:
    for resource, module in blocks_of(context, "resource"):
        triggers = resource.lifecycle_setting("replace_triggered_by")
        if triggers is None or not resource.labels:
            continue
        own_type, *_ = resource.labels
        present = {"id", *resource.written, *_ATTRIBUTES.get(own_type, ())}
        for node in triggers.expression.parts:
            other, rest = module.folder.target(traversal(node))
            if other and rest and other.labels[:1] != (own_type,) and rest[0] not in present:
                severity = reach.severity_of(own_type in _ATTRIBUTES)
                yield node_hit(triggers, node, severity, f"`{rest[0]}` is looked for in {own_type}")
