"""What `apply` is given, against what the plan was made with: variables and the workspace."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from tfwrap.facts.inputs import Inputs
from tfwrap.facts.state import current_workspace
from tfwrap.language.blocks import Block
from tfwrap.language.values import UNKNOWN, NotKnown, as_string, kind_of
from tfwrap.rules.context import Context
from tfwrap.rules.rule import Hit


class _Given(NamedTuple):
    declared: Block
    source: str  # "-var", "-var-file", "automatic" or "environment"
    structured: bool


def complex_value(context: Context) -> Iterator[Hit]:
    if context.invocation and context.invocation.subcommand not in ("apply", "destroy"):
        return
    misread = [given for given in _given(context) if given.structured and given.source in ("-var", "environment")]
    planned = context.plan.variables() if context.plan and misread else None
    for declared, source, _ in misread:
        if planned is None or declared.name in planned:
            where = "-var" if source == "-var" else f"TF_VAR_{declared.name}"
            yield Hit(declared.place, declared, detail=f"its value comes from {where}")


def overridden_file(context: Context) -> Iterator[Hit]:
    for given, _ in _changed(context):
        if given.source == "automatic":
            yield Hit(given.declared.place, given.declared, detail="a tfvars file and the plan disagree on its value")


def changed_environment(context: Context) -> Iterator[Hit]:
    for (declared, source, _), _ in _changed(context):
        if source == "environment":
            yield Hit(declared.place, declared, detail=f"TF_VAR_{declared.name} and the plan disagree on its value")


def changed_secret(context: Context) -> Iterator[Hit]:
    """Only strings and numbers are quoted in full."""
    for (declared, source, _), planned in _changed(context):
        if source != "automatic" and declared.literal("sensitive") is True and kind_of(planned) in ("string", "number"):
            yield Hit(declared.place, declared)


def set_since_plan(context: Context) -> Iterator[Hit]:
    """A plan does not record a variable that was left to its default."""
    if context.plan is None or context.plan.version is None:
        return
    planned = context.plan.variables()
    for declared, _, structured in _given(context):
        if declared.name not in planned and (default := declared.arguments.get("default")):
            value = next(context.inputs.given(declared.name, structured=structured), UNKNOWN)
            usual = context.evaluator.value(default.expression, context.evaluator.root)
            # A flag or the environment gives a number or a bool as text.
            if _differs(value, usual) and _differs(_as_text(value), _as_text(usual)):
                yield Hit(declared.place, declared, detail="the plan used its default, and apply is given a value")


def other_workspace(context: Context) -> Iterator[Hit]:
    backend, planned = context.plan.backend() if context.plan else ("", "")
    current = current_workspace(context.world, context.config.root.folder.path)
    if planned and backend not in ("cloud", "remote") and current != planned:
        yield Hit(detail=f"the plan is for workspace {planned!r}, and {current!r} is selected")


def _given(context: Context) -> Iterator[_Given]:
    root = context.config.root
    if context.evaluator.runs_remotely or root not in context.config.readable:
        return
    for declared in root.folder.of("variable"):
        if (source := _source(context.inputs, declared.name)) and declared.literal("ephemeral") is not True:
            type_ = declared.arguments["type"].text.strip(b'"') if "type" in declared.arguments else b"string"
            yield _Given(declared, source, type_ not in (b"string", b"number", b"bool"))


def _source(inputs: Inputs, name: str) -> str | None:
    for flag in reversed(inputs.flags):
        if flag.name == "var" and (flag.value or "").partition("=")[0] == name:
            return "-var"
        if flag.name == "var-file" and list(inputs.in_file(os.path.join(inputs.root, flag.value or ""), name)):
            return "-var-file"
    if any(list(inputs.in_file(path, name)) for path in inputs.automatic_files()):
        return "automatic"
    return "environment" if f"TF_VAR_{name}" in inputs.world.env_starting(f"TF_VAR_{name}") else None


def _changed(context: Context) -> Iterator[tuple[_Given, Any]]:
    planned = context.plan.variables() if context.plan else {}
    for given in _given(context) if planned else ():
        name = given.declared.name
        value = next(context.inputs.given(name, structured=given.structured), UNKNOWN)
        if name in planned and _differs(value, planned[name]):
            yield given, planned[name]


def _differs(given: Any, planned: Any) -> bool:
    """True only where it is certain."""
    if given is UNKNOWN or planned is UNKNOWN:
        return False
    if isinstance(given, dict) and isinstance(planned, dict):
        return given.keys() != planned.keys() or any(_differs(given[key], planned[key]) for key in given)
    if isinstance(given, list) and isinstance(planned, list):
        return len(given) != len(planned) or any(map(_differs, given, planned))
    if isinstance(given, str) and isinstance(planned, str) and ("\\" in given or not (given + planned).isascii()):
        return False  # escapes and Unicode normalisation give one string many spellings
    if kind_of(given) == "number" and isinstance(planned, str):
        with suppress(ValueError):
            planned = float(planned)  # a plan keeps numbers such as 0.1 as text
    return bool(given != planned)


def _as_text(value: Any) -> Any:
    try:
        return as_string(value)
    except NotKnown:
        return value
