"""Reading a plan, as `show -json` prints it. Its values are not redacted yet.

These are all the fields that either tool prints (its internal/command/jsonplan), and what becomes of each.

    resource_changes             compared, but for data sources: releases read them at different times, which
                                 matters only through what uses them
      address, deposed           name the object; module_address, mode, type, name and index repeat the address
      previous_address           says which object of the other plan this is
      actions                    compared
      after, after_unknown       compared
      after_sensitive            compared
      importing                  compared
      before, before_sensitive   not compared: the state in a provider's present form, which `actions` rests on
      before_identity            as `before`
      after_identity             not compared: derived from `after`, and printed only by later versions
      replace_paths              not compared, but shown: it explains `actions`, as action_reason does
      provider_name              not compared: its host is the tool's. A change of provider is in the lock.
      generated_config           never present: a rehearsal does not pass -generate-config-out
    output_changes               compared, as above
    checks                       compared: which fail, and with which messages
    action_invocations           compared: the trigger and the arguments. on_failure only repeats the configuration.
    deferred_changes             compared, with the reason; likewise deferred_action_invocations
    resource_drift               compared with -refresh-only, where it is the plan. Otherwise it is `before`.
    planned_values               repeats `after`; an output whose type changes shows as an update
    variables, configuration     not compared: they are inputs. They say what is secret, and what is an argument.
    prior_state                  as `before`. It says what is secret in a data source.
    relevant_attributes          only says which drift to show
    applyable, complete          follow from the changes; errored, from the status of `plan`
    format_version, terraform_version and timestamp say nothing of the plan
"""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from enum import Enum, auto
from typing import Any, NamedTuple

from tfwrap.objects.provider_source import ProviderSource, parse_provider_source
from tfwrap.rehearsal.diagnostics import Printed
from tfwrap.rehearsal.stored_state import Schemas

Path = tuple[str | int, ...]
NOTHING = "no change"
CREATE = "create"
UPDATE = "update"
REPLACE = "replace"
REPLACE_CREATING_FIRST = "replace, creating first"
DESTROY = "destroy"
_ACTION_NAMES = {
    ("no-op",): NOTHING,
    ("delete", "create"): REPLACE,
    ("create", "delete"): REPLACE_CREATING_FIRST,
    ("delete",): DESTROY,
}
_INSTANCE_KEY = re.compile(r'\[(?:\d+|\*|"(?:[^"\\]|\\.)*")\]')


class UnreadablePlan(Exception):
    """What `show -json` printed is not a plan."""


class Number(NamedTuple):
    """A number that is never equal to a boolean, as 1 is to True."""

    value: Decimal


class ObjectKind(Enum):
    RESOURCE = auto()
    OUTPUT = auto()
    CHECK = auto()
    ACTION = auto()


class Planned(NamedTuple):
    """What a plan says of one object."""

    subject: ObjectKind
    action: str
    address: str = ""
    after: Any = None
    unknown: Any = None  # has the shape of `after`, with True for what only `apply` can tell
    sensitive: Any = None  # likewise; None before 0.15, which does not say
    before: Any = None
    importing: Any = None
    provider: ProviderSource | None = None
    expressions: Any = None  # of its block; None where everything in it counts as an argument
    previous_address: str = ""  # where the state has it, if the plan moves it
    type: str = ""
    before_sensitive: Any = None
    replace_paths: tuple[Path, ...] = ()
    reason: str = ""  # the binary's word for why it chose the action

    @property
    def is_new(self) -> bool:
        """True for a resource that the state does not have."""
        return self.subject is ObjectKind.RESOURCE and (self.action.startswith(CREATE) or self.importing is not None)


class Counts(NamedTuple):
    """As the binary counts them, so a replacement both adds and destroys."""

    add: int = 0
    change: int = 0
    destroy: int = 0

    def __str__(self) -> str:
        return f"{self.add} to add, {self.change} to change, {self.destroy} to destroy"


class Plan:
    """A plan with no changes, until `read` fills it."""

    def __init__(self, code: str = "") -> None:
        """`code` is the text of the configuration, for the dynamic blocks that the JSON leaves out."""
        self.code = code
        self.objects: dict[str, Planned] = {}
        self.counts = Counts()
        self.is_read = False
        self.schemas: Schemas | None = None
        self.has_objects: bool | None = None  # in the state that it started from
        self.warnings: list[Printed] = []
        self.variables: dict[str, Any] = {}
        self.due_to_copy: list[str] = []  # the objects that change because the copy has another path
        self._marked: list[tuple[Any, Any]] = []  # values, each with the shape that says what in it is sensitive
        self._blocks: dict[str, Any] = {}

    def read(self, text: str, copy_top: str = "", *, refresh_only: bool = False) -> "Plan":
        top = json.dumps(copy_top, ensure_ascii=False)[1:-1]
        document = _document(text.replace(top, ""))
        if top and top in text:
            self.due_to_copy = list(_due_to_copy(_document(text), copy_top))
        self.is_read = True
        root = document.get("configuration", {}).get("root_module", {})
        self._blocks = dict(_blocks_of(root, ""))
        resources = document.get("resource_drift" if refresh_only else "resource_changes") or ()
        for resource in resources:
            self._add_resource(resource, "")
        for deferred in document.get("deferred_changes") or ():
            self._add_resource(deferred["resource_change"], f", deferred ({deferred['reason']})")
        for name, change in (document.get("output_changes") or {}).items():
            self._add(f"output.{name}", change, Planned(ObjectKind.OUTPUT, _output_action(change)))
        for invocation in document.get("action_invocations") or ():
            self._add_invocation(invocation, "invoke")
        for deferred in document.get("deferred_action_invocations") or ():
            self._add_invocation(deferred["action_invocation"], f"invoke, deferred ({deferred['reason']})")
        for check in document.get("checks") or ():
            self._add_check(check)
        self.variables = {name: each.get("value") for name, each in (document.get("variables") or {}).items()}
        self._marked += _marked_beside_changes(document)
        if not refresh_only:
            actions = [action for resource in resources for action in resource["change"]["actions"]]
            self.counts = Counts(*map(actions.count, ("create", "update", "delete")))
        return self

    def _add_resource(self, resource: dict[str, Any], suffix: str) -> None:
        change = resource["change"]
        if resource.get("mode", "managed") != "managed":
            self._marked += _marked_in(change)
            return
        action = _action(change) + suffix
        address = resource["address"]
        if change.get("importing") is not None:
            action += ", import"
        deposed = f" (deposed {resource['deposed']})" if resource.get("deposed") else ""
        previous = resource.get("previous_address", address)
        planned = Planned(
            ObjectKind.RESOURCE,
            action,
            provider=parse_provider_source(resource.get("provider_name", "")),
            expressions=self._blocks.get(without_instance_keys(address)),
            previous_address="" if previous == address else previous + deposed,
            type=resource.get("type", ""),
            replace_paths=tuple(map(_path, change.get("replace_paths") or ())),
            reason=resource.get("action_reason", ""),
        )
        self._add(address + deposed, change, planned)

    def _add(self, address: str, change: dict[str, Any], planned: Planned) -> None:
        self.objects[address] = planned._replace(
            address=address,
            after=change.get("after"),
            unknown=change.get("after_unknown"),
            sensitive=change.get("after_sensitive"),
            before=change.get("before"),
            before_sensitive=change.get("before_sensitive"),
            importing=change.get("importing"),
        )
        self._marked += _marked_in(change)

    def _add_invocation(self, invocation: dict[str, Any], action: str) -> None:
        address = invocation["address"]
        trigger = invocation.get("lifecycle_action_trigger")
        if trigger:
            block = trigger["action_trigger_block_index"].value
            position = trigger["actions_list_index"].value
            event = f"{trigger.get('action_trigger_event')} of {trigger.get('triggering_resource_address')}"
            address += f" (on {event}, trigger {block}.{position})"
        change = {
            "after": invocation.get("config_values"),
            "after_unknown": invocation.get("config_unknown"),
            "after_sensitive": invocation.get("config_sensitive"),
        }
        self._add(address, change, Planned(ObjectKind.ACTION, action))

    def _add_check(self, check: dict[str, Any]) -> None:
        """Add each instance that does not pass. Later releases list more kinds of check, so a pass is left out."""
        for instance in check.get("instances") or [check]:
            address = f"the conditions of {instance['address']['to_display']}"
            messages = sorted(problem["message"] for problem in instance.get("problems", ()))
            if instance["status"] == "unknown":
                self.objects[address] = Planned(ObjectKind.CHECK, NOTHING, address, unknown=True)
            elif instance["status"] != "pass":
                self.objects[address] = Planned(ObjectKind.CHECK, "fail", address, after=messages)

    def sensitive_leaves(self) -> Iterator[tuple[Path, Any]]:
        """Yield each sensitive plain value, with its path from the value that carries the mark."""
        for value, marks in self._marked:
            for path in marked_paths(marks):
                yield from leaves(value_at(value, path))

    def sensitive_values(self) -> Iterator[str]:
        return (leaf for _, leaf in self.sensitive_leaves() if isinstance(leaf, str))


def without_instance_keys(address: str) -> str:
    return _INSTANCE_KEY.sub("", address)


def _marked_in(change: dict[str, Any]) -> list[tuple[Any, Any]]:
    return [(change.get(side), change.get(f"{side}_sensitive")) for side in ("before", "after")]


def _marked_beside_changes(document: dict[str, Any]) -> Iterator[tuple[Any, Any]]:
    """Yield the variables and what the state holds, data sources included, each with its marks."""
    declared = document.get("configuration", {}).get("root_module", {}).get("variables", {})
    for name, variable in (document.get("variables") or {}).items():
        yield variable.get("value"), declared.get(name, {}).get("sensitive")
    for drifted in document.get("resource_drift") or ():
        yield from _marked_in(drifted["change"])
    stored = (document.get("prior_state") or {}).get("values") or {}
    for output in (stored.get("outputs") or {}).values():
        yield output.get("value"), output.get("sensitive")
    modules = [stored.get("root_module") or {}]
    while modules:
        module = modules.pop()
        modules += module.get("child_modules") or ()
        for resource in module.get("resources") or ():
            yield resource.get("values"), resource.get("sensitive_values")


def _path(steps: list[Any]) -> Path:
    """Read one of `replace_paths`, as far as a set: an element of one is named by its whole value."""
    path: list[str | int] = []
    for step in steps:
        if not isinstance(step, str | Number):
            break
        path.append(step if isinstance(step, str) else int(step.value))
    return tuple(path)


def parse_json(text: str) -> Any:
    """Parse JSON, with each number as a Number. It may raise ValueError and RecursionError."""
    return json.loads(text, parse_int=_number, parse_float=_number)


def _document(text: str) -> dict[str, Any]:
    try:
        document: dict[str, Any] = parse_json(text[text.index("{") :])
    except (ValueError, RecursionError):
        raise UnreadablePlan from None
    if not str(document.get("format_version")).startswith(("0.", "1.")):
        raise UnreadablePlan
    return document


def _number(text: str) -> Number:
    try:
        return Number(Decimal(text))
    except ArithmeticError:  # an exponent that is out of all range
        raise ValueError from None


def _blocks_of(module: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for resource in module.get("resources", ()):
        yield prefix + resource["address"], resource.get("expressions", {})
    for name, call in module.get("module_calls", {}).items():
        yield from _blocks_of(call.get("module", {}), f"{prefix}module.{name}.")


def _due_to_copy(document: dict[str, Any], top: str) -> Iterator[str]:
    """Yield each resource for which the copy's path is planned, where the state has the real one."""
    for resource in document.get("resource_changes") or ():
        change = resource["change"]
        stored = {leaf for _, leaf in leaves(change.get("before")) if isinstance(leaf, str)}
        planned = [leaf for _, leaf in leaves(change.get("after")) if isinstance(leaf, str) and top in leaf]
        if top in resource["address"] or any(leaf.replace(top, "") in stored for leaf in planned):
            yield resource["address"].replace(top, "")


def _action(change: dict[str, Any]) -> str:
    actions = tuple(change["actions"])
    return _ACTION_NAMES.get(actions, " and ".join(actions))


def _output_action(change: dict[str, Any]) -> str:
    """Return no change for an output that only becomes sensitive, as a fix may make it."""
    same_value = change.get("before") == change.get("after") and not change.get("after_unknown")
    becomes_sensitive = change.get("after_sensitive") is True  # before_sensitive only repeats it
    if _action(change) == UPDATE and same_value and becomes_sensitive:
        return NOTHING
    return _action(change)


def leaves(value: Any) -> Iterator[tuple[Path, Any]]:
    """Yield each plain value and empty collection, with its path. A top-level null is left out, as it is unset."""
    pending: list[tuple[Path, Any]] = [((), value)]
    while pending:
        path, value = pending.pop()
        if isinstance(value, dict) and value:
            for key, member in value.items():
                if member is not None or path:
                    pending.append(((*path, key), member))
        elif isinstance(value, list) and value:
            pending += [((*path, index), item) for index, item in enumerate(value)]
        elif value is not None or path:
            yield path, value


def value_at(value: Any, path: Path, default: Any = None) -> Any:
    try:
        for step in path:
            if not isinstance(value, dict | list):
                return default
            value = value[step]  # type: ignore[index]
    except (KeyError, IndexError, TypeError):
        return default
    return value


def is_empty(value: Any) -> bool:
    """True for what providers store for an argument that is not set."""
    return value is None or value is False or value in ("", [], {}) or (isinstance(value, Number) and not value.value)


def marked_paths(marks: Any) -> set[Path]:
    return {path for path, mark in leaves(marks) if mark is True}


def is_below(path: Path, tops: set[Path]) -> bool:
    return any(path[:length] in tops for length in range(len(path) + 1))
