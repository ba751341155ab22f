"""Faults where the state has an object under a key, or in a module instance, that the configuration has dropped."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tfwrap.facts.state import Resource
from tfwrap.language.blocks import Block
from tfwrap.language.evaluate import Key, Scope
from tfwrap.language.tree import local_source
from tfwrap.rules.context import Context
from tfwrap.rules.detectors.search import blocks_of
from tfwrap.rules.rule import Hit, Severity

_MODULE_STEP = r'module\.(?P<call>[^.\[]+)(?:\[(?:(?P<number>[0-9]{1,18})|"(?P<text>(?:[^"\\]|\\.)*)")\])?'


class _Stored(NamedTuple):
    """A resource that is both in the state and in the configuration."""

    resource: Resource
    block: Block
    scope: Scope
    module_exists: bool | None  # whether the configuration still has that instance of the module

    @property
    def keys(self) -> set[Key]:
        return {instance.key for instance in self.resource.instances if not instance.deposed}

    @property
    def repeated_by(self) -> str:
        return self.block.repetition.name if self.block.repetition else ""

    @property
    def needs_implied_move(self) -> bool:
        """Whether `count` was added or taken away, so that the binary has to move an object by itself."""
        if self.repeated_by == "count":
            return None in self.keys and 0 not in self.keys
        return self.repeated_by == "" and 0 in self.keys and None not in self.keys


def dropped_module_instance_crash(context: Context) -> Iterator[Hit]:
    """Objects with keys, in an instance of a module that is no longer wanted."""
    if not _child_has_repeated_resource(context):
        return
    for stored in _in_child_modules(context):
        if stored.resource.mode != "managed" or stored.module_exists is not False or not stored.repeated_by:
            continue
        key_type = int if stored.repeated_by == "count" else str
        if any(isinstance(key, key_type) for key in stored.keys):
            yield _hit(context, stored, certain=True)


def count_change_in_module_replaces(context: Context) -> Iterator[Hit]:
    """An object that should stay, where `count` was added or taken away."""
    for stored in _in_child_modules(context):
        if stored.resource.mode != "managed" or stored.module_exists is False or not stored.needs_implied_move:
            continue
        if any(instance.status == "tainted" for instance in stored.resource.instances):
            continue  # it is replaced on every release
        wanted = context.evaluator.keys(stored.block, stored.scope)
        if wanted != []:
            yield _hit(context, stored, certain=wanted is not None and stored.module_exists is True)


def count_change_in_downloaded_module(context: Context) -> Iterator[Hit]:
    """`count` was added or taken away in a module that is downloaded. Its value does not matter."""
    if not _calls_package(context):
        return
    for stored in _in_child_modules(context):
        if stored.needs_implied_move and any(_is_package(call) for call, _ in stored.scope.calls()):
            yield _hit(context, stored, certain=True)


def refresh_only_with_dropped_instance(context: Context) -> Iterator[Hit]:
    """An object whose key `count` or `for_each` no longer gives."""
    for stored in _stored_resources(context):
        if stored.resource.mode != "managed" or not stored.repeated_by or stored.needs_implied_move:
            continue
        wanted = context.evaluator.keys(stored.block, stored.scope)
        if wanted is not None and not stored.keys.issubset(wanted):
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
        if stored.resource.module:
            yield stored


def _stored_resources(context: Context) -> Iterator[_Stored]:
    """Yield the resources that are both stored and configured, bar any that a `moved` block may be about."""
    if context.state is None:
        return
    moved_names = _names_in_moved_blocks(context)
    for resource in context.state.resources:
        if moved_names & _own_names(resource):
            continue
        stored = _find(context, resource)
        if stored:
            yield stored


def _names_in_moved_blocks(context: Context) -> set[tuple[str, ...]]:
    """The last two names of each address: ("module", NAME), or a resource's type and name."""
    names = set()
    for folder in context.config.folders:
        for moved in folder.of("moved"):
            names.add(moved.names("from")[-2:])
            names.add(moved.names("to")[-2:])
    return names


def _own_names(resource: Resource) -> set[tuple[str, ...]]:
    names: set[tuple[str, ...]] = {("module", call) for call in resource.calls}
    names.add((resource.type, resource.name))
    return names


def _find(context: Context, resource: Resource) -> _Stored | None:
    scope = context.evaluator.root
    answers: set[bool | None] = set()
    for step in re.finditer(_MODULE_STEP, resource.module):
        call = scope.module.calls.get(step["call"])
        if call is None or scope.folder.problems:
            return None
        key = int(step["number"]) if step["number"] else step["text"]
        is_wanted = _is_wanted(context, call.block, scope, key)
        answers.add(is_wanted)
        child = context.evaluator.instance(scope, step["call"], key if is_wanted else None)
        if child is None:
            return None
        scope = child
    kind = "resource" if resource.mode == "managed" else resource.mode
    block = scope.folder.named(kind, resource.type, resource.name)
    if block is None or scope.folder.problems:
        return None
    if False in answers:
        return _Stored(resource, block, scope, module_exists=False)
    return _Stored(resource, block, scope, module_exists=None if None in answers else True)


def _is_wanted(context: Context, call: Block, scope: Scope, key: Key) -> bool | None:
    """Whether a module call has an instance with this key. None if we cannot tell."""
    if isinstance(key, str) and not _reads_as_written(key):
        return None
    wanted = context.evaluator.keys(call, scope)
    return None if wanted is None else key in wanted


def _reads_as_written(key: str) -> bool:
    """Whether a key is stored as written. The state escapes some characters, and the binary normalises others."""
    return key.isascii() and not any(escape in key for escape in ("\\", "${", "%{"))
