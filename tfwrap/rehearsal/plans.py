"""Reading a plan, as `show -json` prints it. Values stay in memory; only names come out.

These are all the fields that either tool prints (its internal/command/jsonplan), and what becomes of each.

    resource_changes             compared, but for data sources: releases read them at different times, which
                                 matters only through what uses them
      address, deposed           name the object; module_address, mode, type, name and index repeat the address
      previous_address, actions  compared
      after, after_unknown       compared
      after_sensitive            compared
      importing                  compared
      before, before_sensitive   not compared: the state in a provider's present form, which `actions` rests on
      before_identity            as `before`
      after_identity             not compared: derived from `after`, and printed only by later versions
      replace_paths              not compared: it explains `actions`, as action_reason does
      provider_name              not compared: its host is the tool's. A change of provider is in the lock.
      generated_config           never present: a rehearsal does not pass -generate-config-out
    output_changes               compared, as above
    checks                       compared: which fail, and with which messages
    action_invocations           compared: the trigger and the arguments. on_failure only repeats the configuration.
    deferred_changes             compared, with the reason; likewise deferred_action_invocations
    resource_drift               compared with -refresh-only, where it is the plan. Otherwise it is `before`.
    planned_values               repeats `after`; an output whose type changes shows as an update
    variables, configuration     not compared: they are inputs. They say what is secret, and what is an argument.
    prior_state                  as `before`; relevant_attributes only says which drift to show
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

Path = tuple[str | int, ...]
NOTHING = "no change"
_ACTION_NAMES = {
    ("no-op",): NOTHING,
    ("delete", "create"): "replace",
    ("create", "delete"): "replace, creating first",
    ("delete",): "destroy",
}
_INSTANCE_KEY = re.compile(r'\[(?:\d+|\*|"(?:[^"\\]|\\.)*")\]')


class UnreadablePlan(Exception):
    """What `show -json` printed is not a plan."""


class Number(NamedTuple):
    """A number that is never equal to a boolean, as 1 is to True."""

    value: Decimal


class Subject(Enum):
    RESOURCE = auto()
    OUTPUT = auto()
    CHECK = auto()
    ACTION = auto()


class Planned(NamedTuple):
    """What a plan says of one object."""

    subject: Subject
    action: str
    after: Any = None
    unknown: Any = None  # has the shape of `after`, with True for what only `apply` can tell
    sensitive: Any = None  # likewise; None before 0.15, which does not say
    before: Any = None
    importing: Any = None
    provider: ProviderSource | None = None
    expressions: Any = None  # of its block; None where everything in it counts as an argument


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
        self.schemas: dict[tuple[ProviderSource, str], tuple[int, int]] | None = None  # see `planning`
        self.due_to_copy: list[str] = []  # the objects that change because the copy has another path
        self._marked: list[tuple[Any, Any]] = []  # values, each with the shape that says what in it is sensitive
        self._blocks: dict[str, Any] = {}

    def read(self, text: str, copy_top: str = "", *, refresh_only: bool = False) -> "Plan":
        top = json.dumps(copy_top, ensure_ascii=False)[1:-1]
        document = _document(text.replace(top, ""))
        if top and top in text:
            self.due_to_copy = list(_due_to_copy(_document(text), copy_top))
        root = document.get("configuration", {}).get("root_module", {})
        self._blocks = dict(_blocks_of(root, ""))
        resources = document.get("resource_drift" if refresh_only else "resource_changes") or ()
        for resource in resources:
            self._add_resource(resource, "")
        for deferred in document.get("deferred_changes") or ():
            self._add_resource(deferred["resource_change"], f", deferred ({deferred['reason']})")
        for name, change in (document.get("output_changes") or {}).items():
            self._add(f"output.{name}", change, Planned(Subject.OUTPUT, _output_action(change)))
        for invocation in document.get("action_invocations") or ():
            self._add_invocation(invocation, "invoke")
        for deferred in document.get("deferred_action_invocations") or ():
            self._add_invocation(deferred["action_invocation"], f"invoke, deferred ({deferred['reason']})")
        for check in document.get("checks") or ():
            self._add_check(check)
        for name, variable in (document.get("variables") or {}).items():
            self._marked.append((variable.get("value"), root.get("variables", {}).get(name, {}).get("sensitive")))
        if not refresh_only:
            actions = [action for resource in resources for action in resource["change"]["actions"]]
            self.counts = Counts(*map(actions.count, ("create", "update", "delete")))
        return self

    def _add_resource(self, resource: dict[str, Any], suffix: str) -> None:
        if resource.get("mode", "managed") != "managed":
            return
        change = resource["change"]
        action = _action(change) + suffix
        address = resource["address"]
        if change.get("importing") is not None:
            action += ", import"
        if resource.get("previous_address", address) != address:
            action += f", move from {resource['previous_address']}"
        provider = parse_provider_source(resource.get("provider_name", ""))
        expressions = self._blocks.get(_INSTANCE_KEY.sub("", address))
        if resource.get("deposed"):
            address += f" (deposed {resource['deposed']})"
        self._add(address, change, Planned(Subject.RESOURCE, action, provider=provider, expressions=expressions))

    def _add(self, address: str, change: dict[str, Any], planned: Planned) -> None:
        self.objects[address] = planned._replace(
            after=change.get("after"),
            unknown=change.get("after_unknown"),
            sensitive=change.get("after_sensitive"),
            before=change.get("before"),
            importing=change.get("importing"),
        )
        self._marked.append((change.get("before"), change.get("before_sensitive")))
        self._marked.append((change.get("after"), change.get("after_sensitive")))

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
        self._add(address, change, Planned(Subject.ACTION, action))

    def _add_check(self, check: dict[str, Any]) -> None:
        """Add each instance that does not pass. Later releases list more kinds of check, so a pass is left out."""
        for instance in check.get("instances") or [check]:
            address = f"the conditions of {instance['address']['to_display']}"
            messages = sorted(problem["message"] for problem in instance.get("problems", ()))
            if instance["status"] == "unknown":
                self.objects[address] = Planned(Subject.CHECK, NOTHING, unknown=True)
            elif instance["status"] != "pass":
                self.objects[address] = Planned(Subject.CHECK, "fail", after=messages)

    def sensitive_values(self) -> Iterator[str]:
        for value, marks in self._marked:
            secret_paths = marked_paths(marks)
            for path, leaf in leaves(value) if secret_paths else ():
                if isinstance(leaf, str) and is_below(path, secret_paths):
                    yield leaf


def _document(text: str) -> dict[str, Any]:
    try:
        document: dict[str, Any] = json.loads(text[text.index("{") :], parse_int=_number, parse_float=_number)
    except (ValueError, RecursionError):
        raise UnreadablePlan from None
    if not str(document.get("format_version")).startswith(("0.", "1.")):
        raise UnreadablePlan
    return document


def _number(text: str) -> Number:
    return Number(Decimal(text))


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
    if _action(change) == "update" and same_value and becomes_sensitive:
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


def marked_paths(marks: Any) -> set[Path]:
    return {path for path, mark in leaves(marks) if mark is True}


def is_below(path: Path, tops: set[Path]) -> bool:
    return any(path[:length] in tops for length in range(len(path) + 1))
