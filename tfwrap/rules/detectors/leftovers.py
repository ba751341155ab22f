"""Faults where the state or the provider lock still has something that the configuration has dropped."""

import os
from collections.abc import Iterator

from tfwrap.language.tree import data_folder
from tfwrap.objects.moves import declaration
from tfwrap.objects.providers import local_names
from tfwrap.rules.context import Context
from tfwrap.rules.detectors.search import locked_providers
from tfwrap.rules.rule import Hit


def removed_resource_already_gone(context: Context) -> Iterator[Hit]:
    """The state has a resource whose block is gone."""
    if context.config.problems or context.config.unknown_calls or context.state is None:
        return
    for resource in context.state.resources:
        if resource.mode == "managed" and declaration(context.config.root, resource.address) is None:
            yield Hit()
            return


def unused_provider_in_lock(context: Context) -> Iterator[Hit]:
    """The lock has a provider that `init` did not install, and that nothing asks for."""
    if context.config.problems or context.config.unknown_calls:
        return
    root = context.config.root.folder.path
    installed = os.path.join(data_folder(context.world, root), "providers")
    if not context.world.is_folder(installed):
        return
    for source in locked_providers(context):
        if context.world.is_folder(os.path.join(installed, *source)):
            continue
        if not _may_need_provider(context, source.type):
            yield Hit(detail=f"the lock has {source}")


def _may_need_provider(context: Context, name: str) -> bool:
    if context.config.mentions(f'/{name}"'.encode()):
        return True
    return any(name in local_names(folder) for folder in context.config.folders)
