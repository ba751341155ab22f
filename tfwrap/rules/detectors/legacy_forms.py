"""What releases before 1.0 stopped accepting, or began to warn of."""

import os
from collections.abc import Iterator

from tfwrap.language.syntax import Reference
from tfwrap.language.tree import data_folder
from tfwrap.rules import prefilter, reach
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit, Severity, node_hit

_REMOTE_STATE_ATTRIBUTES = ("backend", "config", "defaults", "outputs", "workspace")


def remote_state_without_outputs(context: Context) -> Iterator[Hit]:
    for module in context.config.readable:
        for argument in prefilter.arguments_with(module.folder, [b"terraform_remote_state"], called=False):
            for node, path in reach.parts(argument.expression):
                if not isinstance(node, Reference):
                    continue
                match node.names:
                    case ("data", "terraform_remote_state", _, name, *_) if name not in _REMOTE_STATE_ATTRIBUTES:
                        scope, *_ = context.evaluator.scopes[module]
                        certain = reach.evaluated(context, argument, path, scope, instances=False)
                        if certain is not False:
                            yield node_hit(argument, node, Severity.ERROR if certain else Severity.WARNING)


def second_required_providers(context: Context) -> Iterator[Hit]:
    for module in context.config.readable:
        blocks = []
        for settings in module.folder.of("terraform"):
            stem = os.path.basename(settings.file.path).partition(".t")[0]
            if stem != "override" and not stem.endswith("_override"):
                blocks += settings.children("required_providers")
        for block in blocks[1:]:
            yield Hit(block.place, block)


def directory_as_argument(context: Context) -> Iterator[Hit]:
    invocation = context.invocation
    for operand in invocation.operands if invocation else ():
        if context.world.is_folder(os.path.join(context.config.root.folder.path, operand.text)):
            yield Hit()


def old_module_manifest_crash(context: Context) -> Iterator[Hit]:
    """Find a module manifest in which several folders are written with backslashes."""
    from tfwrap.language.installed import read_manifest

    manifest = read_manifest(context.world, data_folder(context.world, context.config.root.folder.path))
    if context.as_it_stands and sum("\\" in record.directory for record in manifest.records.values()) > 1:
        yield Hit()


def proxy_provider_block(context: Context) -> Iterator[Hit]:
    """An empty `provider` block in a module whose caller passes that configuration in."""
    for module in context.config.readable:
        if not any("providers" in call.block.arguments for call in module.callers):
            continue
        for block in module.folder.of("provider"):
            if block.written <= {"alias"}:
                yield Hit(block.place, block)
