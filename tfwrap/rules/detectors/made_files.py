"""Files that are looked for while the same apply makes them."""

import os
import re
from collections.abc import Iterator

from tfwrap.language.blocks import Block
from tfwrap.language.evaluate import Scope
from tfwrap.language.syntax import Node, Reference, Template, references
from tfwrap.rules.context import Context
from tfwrap.rules.detectors.search import calls
from tfwrap.rules.rule import Hit, Severity

_FILE_RESOURCES = ("local_file", "local_sensitive_file")


def looked_for_then_made(context: Context) -> Iterator[Hit]:
    def writer_of(call: Node, scope: Scope) -> Block | None:
        argument, *_ = call.parts
        path = _path(context, argument, scope)
        if path is None or context.world.signature(path) is not None:
            return None
        for block in scope.folder.of("resource"):
            if context.instances(block, scope) != "none" and _writes(context, block, scope, path):
                return block
        return None

    for hit, call, scope in calls(context, ("fileexists",), 1, writer_of):
        writer = writer_of(call, scope)
        if writer is None or hit.block is None or hit.block.top.type == "provider":
            continue  # a provider's settings are exempt from the check
        if severity := _severity(context, hit.block.top, writer, scope):
            related = ((writer.place, "this makes the file"),)
            yield hit._replace(
                severity=Severity.WARNING if hit.severity != Severity.ERROR else severity, related=related
            )


def _severity(context: Context, reader: Block, writer: Block, scope: Scope) -> Severity | None:
    """It is sure to fail if both are about to be created, the reader after the writer."""
    state = context.state
    if state is None:
        return Severity.WARNING
    calls_to_here = tuple(reversed([call.name for call, _ in scope.calls()]))
    existing = {(resource.type, resource.name) for resource in state.resources if resource.calls == calls_to_here}
    if writer.labels in existing and writer.labels[:1] not in [(type_,) for type_ in _FILE_RESOURCES]:
        return None  # its provisioner has run already
    follows = any(
        reference.names[:2] == writer.labels
        for argument in reader.arguments.values()
        for reference in references(argument.expression)
    )
    is_new = reader.type == "resource" and reader.labels not in existing
    certain = follows and is_new and context.instances(writer, scope) == "some"
    return Severity.ERROR if certain else Severity.WARNING


def _writes(context: Context, resource: Block, scope: Scope, path: str) -> bool:
    filename = resource.arguments.get("filename")
    if filename and resource.labels[0] in _FILE_RESOURCES:
        return _path(context, filename.expression, scope) == path
    for provisioner in resource.children("provisioner"):
        command = provisioner.arguments.get("command")
        if command is None or provisioner.arguments.keys() & {"when", "working_dir"}:
            continue
        text = _text(context, command.expression, scope) or ""
        # Only a single plain command is sure to be reached.
        made = re.fullmatch(r"""(?:touch|[^;&|\n]*>)\s*["']?([^\s"';&|<>]+)["']?\s*""", text)
        if made and _absolute(context, made.group(1)) == path:
            return True
    return False


def _path(context: Context, node: Node, scope: Scope) -> str | None:
    text = _text(context, node, scope)
    return None if text is None else _absolute(context, text)


def _absolute(context: Context, path: str) -> str:
    return os.path.normpath(os.path.join(context.config.root.folder.path, path))


def _text(context: Context, node: Node, scope: Scope) -> str | None:
    """A string's value, where `path.module` and `path.root` are known too."""
    *_, (node, scope) = context.evaluator.meanings(node, scope)
    folders = {("path", "module"): scope.folder.path, ("path", "root"): context.config.root.folder.path}
    text = ""
    for piece in node.parts if isinstance(node, Template) and node.plain else (node,):
        value = context.evaluator.value(piece, scope)
        if isinstance(piece, Reference) and piece.names in folders:
            value = folders[piece.names]
        if not isinstance(value, str):
            return None
        text += value
    return text
