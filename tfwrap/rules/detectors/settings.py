"""The values of environment variables, and settings for state storage and encryption."""

from collections.abc import Iterator

from tfwrap.language.blocks import Argument
from tfwrap.language.syntax import Attribute, Index, Literal, Reference, walk
from tfwrap.language.values import Members
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit, argument_hit, node_hit


def blank_encryption_variable(context: Context) -> Iterator[Hit]:
    if context.world.env("TF_ENCRYPTION").isspace():
        yield Hit()


def tracing_fails_to_start(context: Context) -> Iterator[Hit]:
    if context.world.env("OTEL_TRACES_EXPORTER") == "otlp":
        yield Hit()


def http_backend_drops_authorization(context: Context) -> Iterator[Hit]:
    backend = context.config.root.folder.storage
    if backend and backend.name == "http" and (headers := backend.arguments.get("headers")):
        value = context.evaluator.value(headers.expression, context.evaluator.root)
        if isinstance(value, Members) and "authorization" in map(str.lower, value):
            yield argument_hit(headers)


def key_provider_indexed_reference(context: Context) -> Iterator[Hit]:
    for settings in context.config.root.folder.of("terraform"):
        for block in settings.walk():
            if block.type == "key_provider":
                for argument in block.arguments.values():
                    yield from _references_that_end_in_a_key(argument)


def _references_that_end_in_a_key(argument: Argument) -> Iterator[Hit]:
    """Find references whose last step is a literal key. HCL counts a following attribute or key as part of one."""
    continued = set()
    for node in walk(argument.expression):
        match node:
            case Index(source=Reference(names=(_, _)), key=Literal()) if node not in continued:
                yield node_hit(argument, node)
            case Attribute() | Index(key=Literal()):
                continued.add(node.source)
