"""Faults in the arguments that every resource has."""

from collections.abc import Iterator

from tfwrap.language.blocks import Place
from tfwrap.language.syntax import traversal
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit

_ATTRIBUTES = {"terraform_data": ("input", "output", "triggers_replace"), "null_resource": ("triggers",)}


def provider_instance_key_in_json(context: Context) -> Iterator[Hit]:
    for module in context.config.readable:
        for block in module.folder.blocks:
            name = "providers" if block.type == "module" else "provider"
            if block.type not in ("resource", "data", "module") or not block.file.is_json:
                continue
            if (given := block.arguments.get(name)) and b"${" not in given.text:
                for node in given.expression.parts[1::2] if name == "providers" else (given.expression,):
                    if node.kind == "index" and node.parts[1].kind != "literal":
                        yield Hit(given.place, block)


def replace_triggered_by_other_type(context: Context) -> Iterator[Hit]:
    for module in context.config.readable:
        for lifecycle in (b for resource in module.folder.of("resource") for b in resource.children("lifecycle")):
            own, triggers = lifecycle.top, lifecycle.arguments.get("replace_triggered_by")
            known = _ATTRIBUTES.get(own.labels[0])
            present = {"id", *own.written, *(known or ())}
            for node in triggers.expression.parts if triggers else ():
                other, rest = module.folder.target(traversal(node))
                if triggers and other and rest and other.labels[0] != own.labels[0] and rest[0] not in present:
                    detail = f"`{rest[0]}` is looked for in {own.labels[0]}"
                    yield Hit(Place(triggers.block.file, node.at), lifecycle, "error" if known else "warning", detail)
