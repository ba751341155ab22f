"""Files that are looked for while the same apply makes them."""

import os
import re
from collections.abc import Iterator

from tfwrap.language.blocks import Block
from tfwrap.language.evaluate import Scope
from tfwrap.language.syntax import Node, references
from tfwrap.rules.context import Context
from tfwrap.rules.detectors.search import calls, path_text
from tfwrap.rules.rule import Hit, Severity
from tfwrap.rules.stored import Stored, stored


def file_made_by_apply(context: Context) -> Iterator[Hit]:
    def writer_of(call: Node, scope: Scope) -> Block | None:
        argument, *_ = call.parts
        path = _path(context, argument, scope)
        if path is None or context.world.signature(path) is not None:
            return None
        for block in scope.folder.of("resource"):
            if context.exists(block, scope) is not False and _writes(context, block, scope, path):
                return block
        return None

    for hit, call, scope in calls(context, ("fileexists",), 1, writer_of):
        writer = writer_of(call, scope)
        if writer is None or hit.block is None or hit.block.top.type == "provider":
            continue  # a provider's settings are exempt from the check
        if severity := _severity(context, hit.block.top, writer, scope):
            related = ((writer.place, "this makes the file"),)
            yield hit.at_most(severity)._replace(related=related)


def _severity(context: Context, reader: Block, writer: Block, scope: Scope) -> Severity | None:
    """Return an error if both are about to be created, the reader last; else a warning, or None if it is harmless."""
    has_run = stored(context, writer, scope).has_any
    if has_run and not _is_file_resource(writer):
        return None  # a provisioner runs once, but a file resource is made again when its file is gone
    if has_run is None or not context.exists(writer, scope) or not _refers_to(reader, writer):
        return Severity.WARNING
    is_new = reader.type == "resource" and stored(context, reader, scope) is Stored.NONE
    return Severity.ERROR if is_new else Severity.WARNING


def _is_file_resource(resource: Block) -> bool:
    return resource.labels[:1] in (("local_file",), ("local_sensitive_file",))


def _refers_to(reader: Block, writer: Block) -> bool:
    for argument in reader.arguments.values():
        if any(reference.names[:2] == writer.labels for reference in references(argument.expression)):
            return True
    return False


def _writes(context: Context, resource: Block, scope: Scope, path: str) -> bool:
    filename = resource.arguments.get("filename")
    if filename and _is_file_resource(resource):
        return _path(context, filename.expression, scope) == path
    for provisioner in resource.children("provisioner"):
        command = provisioner.arguments.get("command")
        if command is None or provisioner.arguments.keys() & {"when", "working_dir"}:
            continue
        # A command may have `path.module` in it, as a path may.
        root = os.path.join(context.config.root.folder.path, "")
        text = (path_text(context, command.expression, scope) or "").removeprefix(root)
        # Only a single plain command is sure to be reached.
        made = re.fullmatch(r"""(?:touch|[^;&|\n]*>)\s*["']?([^\s"';&|<>]+)["']?\s*""", text)
        if made and os.path.normpath(os.path.join(root, made.group(1))) == path:
            return True
    return False


def _path(context: Context, node: Node, scope: Scope) -> str | None:
    path = path_text(context, node, scope)
    return path and os.path.normpath(path)
