"""Faults that depend on the flags of a plan, and on the state that it starts from."""

import os
from collections.abc import Iterator

from tfwrap.language.blocks import File, Place
from tfwrap.language.syntax import Broken, TooDeep
from tfwrap.rules.context import Context
from tfwrap.rules.detectors.search import blocks_of
from tfwrap.rules.rule import Hit, Severity, argument_hit

_FULL_SLICE_LENGTHS = (0, 1, 2, 4, 8)


def plan_ignores_unreadable_variables(context: Context) -> Iterator[Hit]:
    inputs = context.inputs
    paths = inputs.automatic_files()
    for flag in inputs.flags:
        setting = flag.value or ""
        path = os.path.join(inputs.root, setting)
        if flag.name == "var":
            name, equals, _ = setting.partition("=")
            if not equals or name.endswith(" "):
                yield Hit(detail="a -var is not written as NAME=VALUE")
        elif context.world.is_file(path):
            paths.append(path)
        elif context.world.signature(path) is None:  # a pipe is not a file, but the binary can read it
            yield Hit(detail=f"there is no file {setting!r}")
    for path in paths:
        if not path.endswith(".json") and (place := _syntax_error(context, path)):
            yield Hit(place, severity=Severity.WARNING, detail="this looks like a syntax error")


def _syntax_error(context: Context, path: str) -> Place | None:
    from tfwrap.language.hcl_outline import read_body

    variables = context.inputs.file(path)
    offset = variables.first_error() if variables else None
    if variables and offset is None:
        return None
    try:
        file = File(path, context.world.read(path) or b"")
        read_body(file.source)
    except Broken as error:
        offset = error.at
    except (OSError, TooDeep):
        return None
    file.broken_at = offset
    return None if offset is None else Place(file, offset)


def replace_flags_hide_triggered_replacement(context: Context) -> Iterator[Hit]:
    """Find triggered replacements that -replace flags may hide.

    The race needs spare room in the Go slice of -replace addresses, which doubles as it grows.
    """
    if context.invocation is None or len(context.invocation.values("replace")) in _FULL_SLICE_LENGTHS:
        return
    hits = []
    instances = 0
    for resource, module in blocks_of(context, "resource"):
        triggers = resource.lifecycle_setting("replace_triggered_by")
        if triggers is None:
            continue
        hits.append(argument_hit(triggers))
        for scope in context.evaluator.scopes[module]:
            keys = context.evaluator.keys(resource, scope)
            is_repeated = any(call.repetition for call, _ in scope.calls())
            instances += 2 if keys is None or is_repeated else len(keys)
    if instances > 1:
        yield from hits


def refresh_false_leaks_replaced_object(context: Context) -> Iterator[Hit]:
    from tfwrap.objects.moves import declaration

    # A resource inherits the setting from those that depend on it, so any that is left may explain the record.
    for resource, _ in blocks_of(context, "resource"):
        if any(lifecycle.is_true("create_before_destroy") for lifecycle in resource.children("lifecycle")):
            return
    state = context.state if context.invocation else None
    for recorded in state.resources if state else ():
        block = declaration(context.config.root, recorded.address)
        if block and any(instance.create_before_destroy for instance in recorded.instances):
            yield Hit(block.place, block, detail="the state still records create_before_destroy for it")
