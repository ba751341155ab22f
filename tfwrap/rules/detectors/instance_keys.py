"""Faults where the state has an object under a key, or in a module instance, that the configuration has dropped."""

from collections.abc import Iterator
from typing import NamedTuple

from tfwrap.facts.state import Resource
from tfwrap.language.blocks import Block
from tfwrap.language.tree import local_source
from tfwrap.objects.instances import Entry, Level
from tfwrap.objects.moves import implied_key, is_mentioned
from tfwrap.rules import reach
from tfwrap.rules.context import Context
from tfwrap.rules.detectors.search import blocks_of
from tfwrap.rules.rule import Hit, Severity


class _Stored(NamedTuple):
    """A resource that is both in the state and in the configuration."""

    resource: Resource
    block: Block
    entry: Entry
    calls: list[Block]  # those that lead to it
    module_exists: bool | None  # whether the configuration still has that instance of the module

    @property
    def needs_implied_move(self) -> bool:
        """Whether `count` was added or taken away, so that the binary has to move an object by itself."""
        keys = self.resource.keys
        return any(implied_key(self.block, key) not in keys for key in keys)


def dropped_module_instance_crash(context: Context) -> Iterator[Hit]:
    """Objects with keys, in an instance of a module that is no longer wanted."""
    if not _child_has_repeated_resource(context):
        return
    for stored in _in_child_modules(context):
        if stored.resource.mode != "managed" or stored.module_exists is not False or not stored.entry.repetition:
            continue
        key_type = int if stored.entry.repetition == "count" else str
        if any(isinstance(key, key_type) for key in stored.resource.keys):
            yield _hit(context, stored, certain=True)


def count_change_in_module_replaces(context: Context) -> Iterator[Hit]:
    """An object that should stay, where `count` was added or taken away."""
    for stored in _in_child_modules(context):
        if stored.resource.mode != "managed" or stored.module_exists is False or not stored.needs_implied_move:
            continue
        if any(instance.status == "tainted" for instance in stored.resource.instances):
            continue  # it is replaced on every release
        wanted = stored.entry.configured
        if wanted != {}:
            yield _hit(context, stored, certain=wanted is not None and stored.module_exists is True)


def count_change_in_downloaded_module(context: Context) -> Iterator[Hit]:
    """`count` was added or taken away in a module that is downloaded. Its value does not matter."""
    if not _calls_package(context):
        return
    for stored in _in_child_modules(context):
        if stored.needs_implied_move and any(map(_is_package, stored.calls)):
            yield _hit(context, stored, certain=True)


def refresh_only_with_dropped_instance(context: Context) -> Iterator[Hit]:
    """An object whose key `count` or `for_each` no longer gives."""
    for stored in _stored_resources(context):
        if stored.resource.mode != "managed" or not stored.entry.repetition or stored.needs_implied_move:
            continue
        wanted = stored.entry.configured
        if wanted is not None and not stored.resource.keys.issubset(wanted):
            yield Hit(stored.block.place, stored.block)


def _child_has_repeated_resource(context: Context) -> bool:
    root = context.config.root
    return any(block.repetition and module is not root for block, module in blocks_of(context, "resource"))


def _calls_package(context: Context) -> bool:
    return any(_is_package(call) for call, _ in blocks_of(context, "module"))


def _is_package(call: Block) -> bool:
    return local_source(call) is None


def _hit(context: Context, stored: _Stored, *, certain: bool) -> Hit:
    may_be_left_out = context.invocation is not None and context.invocation.is_narrowed
    severity = Severity.ERROR
    if not certain or may_be_left_out or context.evaluator.runs_remotely:
        severity = Severity.WARNING
    return Hit(stored.block.place, stored.block, severity)


def _in_child_modules(context: Context) -> Iterator[_Stored]:
    if len(context.config.modules) == 1:
        return
    for stored in _stored_resources(context):
        if stored.calls:
            yield stored


def _stored_resources(context: Context) -> Iterator[_Stored]:
    """Yield the resources that are both stored and configured, bar any that a `moved` block may be about."""
    if context.state is None:
        return
    root = Level(context.evaluator, context.evaluator.root)
    for resource in context.state.resources:
        stored = _find(root, resource)
        along = [resource.address[:depth] for depth in range(1, len(resource.address) + 1)]
        if stored and not any(is_mentioned(context.config.root, address) for address in along):
            yield stored


def _find(level: Level, resource: Resource) -> _Stored | None:
    calls: list[Block] = []
    answers: list[bool | None] = []
    for step in resource.address:
        entry = level.entry(step)
        if entry is None or entry.block is None or level.unread:
            return None
        if step.kind != "module":
            return _Stored(resource, entry.block, entry, calls, reach.all_of(answers))
        is_wanted = None if entry.configured is None else step.key in entry.configured
        calls.append(entry.block)
        answers.append(is_wanted)
        level = entry.inside(step.key) if is_wanted else entry.inside_any
    return None
