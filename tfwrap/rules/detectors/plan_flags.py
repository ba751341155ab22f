"""Faults that depend on the flags of a plan, and on the local state that it starts from."""

import os
import re
from collections.abc import Iterator
from typing import Any

from tfwrap.facts.state import local_state_path, read_json
from tfwrap.language.blocks import File
from tfwrap.language.folder import fill_in
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit

_STATE_KEY = re.compile(r'\[(?:\d+|"(?:[^"\\]|\\.)*")\]')


def unreadable_variables(context: Context) -> Iterator[Hit]:
    inputs = context.inputs
    paths = inputs.automatic_files()
    for flag in inputs.flags:
        name, equals, _ = (flag.value or "").partition("=")
        path = os.path.join(inputs.root, flag.value or "")
        if flag.name == "var":
            if not equals or name.endswith(" "):
                yield Hit(detail="a -var is not written as NAME=VALUE")
        elif context.world.is_file(path):
            paths.append(path)
        elif context.world.signature(path) is None:  # a pipe is not a file, but the binary can read it
            yield Hit(detail=f"there is no file {flag.value!r}")
    for path in paths:
        source = context.world.read(path)
        for problem in fill_in([File(path, source)], {}) if source and not path.endswith(".json") else ():
            if not problem.limit:
                yield Hit(problem.place, severity="warning", detail="this looks like a syntax error")


def shared_replace_list(context: Context) -> Iterator[Hit]:
    """The race needs spare room in the Go slice of -replace addresses, which doubles as it grows."""
    given = len(context.invocation.values("replace")) if context.invocation else 0
    if given in (0, 1, 2, 4, 8):
        return
    hits, instances = [], 0
    for module in context.config.readable:
        for block in module.folder.of("resource"):
            for lifecycle in block.children("lifecycle"):
                if (argument := lifecycle.arguments.get("replace_triggered_by")) is None:
                    continue
                hits.append(Hit(argument.place, block))
                for scope in context.evaluator.scopes[module]:
                    keys = context.evaluator.keys(block, scope)
                    repeated = any(call.repetition for call, _ in scope.calls())
                    instances += 2 if keys is None or repeated else len(keys)
    if instances > 1:
        yield from hits


def dropped_create_before_destroy(context: Context) -> Iterator[Hit]:
    recorded = [
        address
        for address, instances in _recorded(context).items()
        if any(instance.get("create_before_destroy") for instance in instances)
    ]
    # A resource inherits the setting from those that depend on it, so any that is left may explain the record.
    resources = (block for folder in context.config.folders for block in folder.of("resource"))
    lifecycles = (lifecycle for block in resources for lifecycle in block.children("lifecycle"))
    if recorded and not any(lifecycle.literal("create_before_destroy") for lifecycle in lifecycles):
        for address in recorded:
            if block := context.config.root.resource_at(address):
                yield Hit(block.place, block, detail="the state still records create_before_destroy for it")


def pending_import(context: Context) -> Iterator[Hit]:
    imports = context.config.root.folder.of("import")
    # With an empty state nothing is refreshed, and a moved block may bring an object to the address.
    if not imports or any(folder.of("moved") for folder in context.config.folders):
        return
    recorded = _recorded(context)
    for block in imports if recorded else ():
        address = block.names("to")
        wanted = context.instances(block, context.evaluator.root) == "some"
        if wanted and address not in recorded and context.config.root.resource_at(address):
            yield Hit(block.place, block, detail=f"{'.'.join(address)} is not in the state")


def _recorded(context: Context) -> dict[tuple[str, ...], list[Any]]:
    """The instances of each managed resource in a local state, by its address without keys."""
    path = local_state_path(context.config, context.invocation, context.world) if context.invocation else None
    found: dict[tuple[str, ...], list[Any]] = {}
    try:
        for resource in read_json(context.world, path)["resources"] if path else ():
            if resource["mode"] == "managed" and resource["instances"]:
                calls = filter(None, _STATE_KEY.sub("", resource.get("module", "")).split("."))
                found.setdefault((*calls, resource["type"], resource["name"]), []).extend(resource["instances"])
    except (OSError, ValueError, LookupError, TypeError):
        return {}
    return found
