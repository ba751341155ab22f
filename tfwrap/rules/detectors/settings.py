"""The values of environment variables, and settings for state storage and encryption."""

from collections.abc import Iterator

from tfwrap.language.blocks import Place
from tfwrap.language.syntax import Node, walk
from tfwrap.language.values import Members
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit


def blank_encryption_variable(context: Context) -> Iterator[Hit]:
    if context.world.env("TF_ENCRYPTION").isspace():
        yield Hit()


def tracing_enabled(context: Context) -> Iterator[Hit]:
    if context.world.env("OTEL_TRACES_EXPORTER") == "otlp":
        yield Hit()


def http_authorization_header(context: Context) -> Iterator[Hit]:
    backend = context.config.root.folder.storage
    if backend and backend.name == "http" and (headers := backend.arguments.get("headers")):
        value = context.evaluator.value(headers.expression, context.evaluator.root)
        if isinstance(value, Members) and "authorization" in map(str.lower, value):
            yield Hit(headers.place, backend)


def key_provider_indexed_reference(context: Context) -> Iterator[Hit]:
    for settings in context.config.root.folder.of("terraform"):
        for block in settings.walk():
            for argument in block.arguments.values() if block.type == "key_provider" else ():
                nodes = list(walk(argument.expression))
                continued = {id(node.parts[0]) for node in nodes if _is_fixed_step(node)}
                for node in nodes:
                    last = node.kind == "index" and _is_fixed_step(node) and id(node) not in continued
                    if last and node.parts[0].kind == "reference" and len(node.parts[0].value) == 2:
                        yield Hit(Place(block.file, node.at), block)


def _is_fixed_step(node: Node) -> bool:
    """HCL counts these as part of the reference that they follow."""
    return node.kind == "attribute" or (node.kind == "index" and node.parts[1].kind == "literal")
