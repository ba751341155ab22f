"""What a command is given, against what its plan was made with or its author meant: variables and the workspace."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from tfwrap.facts.inputs import Inputs, ValueOrigin
from tfwrap.language.blocks import Block
from tfwrap.language.values import UNKNOWN, Items, Kind, Members, NotKnown, Value, as_string, kind_of, wholly_known
from tfwrap.rules.context import Context
from tfwrap.rules.reach import severity_of
from tfwrap.rules.rule import Hit


class _Given(NamedTuple):
    declared: Block
    origin: ValueOrigin


class _Changed(NamedTuple):
    declared: Block
    origin: ValueOrigin
    planned: Value


def saved_plan_complex_env_variable(context: Context) -> Iterator[Hit]:
    if context.invocation and not context.runs("apply", "destroy"):
        return
    for declared, origin in _given(context):
        if not declared.takes_structure or origin not in (ValueOrigin.VAR_FLAG, ValueOrigin.ENVIRONMENT):
            continue
        if context.plan is None or declared.name in context.plan.variables():
            where = "-var" if origin is ValueOrigin.VAR_FLAG else f"TF_VAR_{declared.name}"
            yield Hit(declared.place, declared, detail=f"its value comes from {where}")


def saved_plan_overridden_auto_tfvars(context: Context) -> Iterator[Hit]:
    for declared, origin, _ in _changed(context):
        if origin is ValueOrigin.AUTOMATIC_FILE:
            yield Hit(declared.place, declared, detail="a tfvars file and the plan disagree on its value")


def saved_plan_overridden_env_variable(context: Context) -> Iterator[Hit]:
    for declared, origin, _ in _changed(context):
        if origin is ValueOrigin.ENVIRONMENT:
            yield Hit(declared.place, declared, detail=f"TF_VAR_{declared.name} and the plan disagree on its value")


def saved_plan_prints_sensitive_variable(context: Context) -> Iterator[Hit]:
    for declared, origin, planned in _changed(context):
        is_quoted_in_full = kind_of(planned) in (Kind.STRING, Kind.NUMBER)
        if origin is not ValueOrigin.AUTOMATIC_FILE and declared.is_true("sensitive") and is_quoted_in_full:
            yield Hit(declared.place, declared)


def saved_plan_takes_new_variable(context: Context) -> Iterator[Hit]:
    """Find variables that `apply` sets although the plan, which does not record a default, used their default."""
    if context.plan is None or context.plan.version is None:
        return
    planned = context.plan.variables()
    for declared, _ in _given(context):
        if declared.name in planned:
            continue
        given = _value(context, declared)
        usual = _default(context, declared)
        # A flag or the environment gives a number or a bool as text.
        if _differs(given, usual) and _differs(_as_text(given), _as_text(usual)):
            yield Hit(declared.place, declared, detail="the plan used its default, and apply is given a value")


def saved_plan_in_other_workspace(context: Context) -> Iterator[Hit]:
    if context.plan is None:
        return
    backend, planned = context.plan.backend()
    current = context.inputs.workspace()
    if planned and backend not in ("cloud", "remote") and current not in (planned, UNKNOWN):
        yield Hit(detail=f"the plan is for workspace {planned!r}, and {current!r} is selected")


def test_variables_outside_tests(context: Context) -> Iterator[Hit]:
    """Find the used variables that the files in tests/ change. A flag still wins over those files."""
    folder = context.config.root.folder
    from_tests = Inputs(context.world, os.path.join(folder.path, "tests"), None)
    for declared in folder.of("variable"):
        test_source = next(from_tests.sources(declared.name), None)
        own_source = next(context.inputs.sources(declared.name), None)
        if test_source is None or test_source.origin is not ValueOrigin.AUTOMATIC_FILE or context.plan:
            continue
        if own_source and own_source.origin in (ValueOrigin.VAR_FLAG, ValueOrigin.NAMED_FILE):
            continue
        if not folder.mentions(f"var.{declared.name}".encode()):
            continue
        test_value = next(from_tests.given(declared.name, structured=True))
        usual = _value(context, declared) if own_source else _default(context, declared)
        is_known = wholly_known(test_value) and wholly_known(usual)
        if _differs(_as_text(test_value), _as_text(usual)) or not is_known:
            yield Hit(severity=severity_of(is_known), detail=f"they set {declared.name!r}")


def _default(context: Context, declared: Block) -> Value:
    default = declared.expression("default")
    return context.evaluator.value(default, context.evaluator.root) if default else UNKNOWN


def _given(context: Context) -> Iterator[_Given]:
    root = context.config.root
    if context.evaluator.runs_remotely or root not in context.config.readable:
        return
    for declared in root.folder.of("variable"):
        source = next(context.inputs.sources(declared.name), None)
        if source and not declared.is_true("ephemeral"):
            yield _Given(declared, source.origin)


def _value(context: Context, declared: Block) -> Value:
    return next(context.inputs.given(declared.name, structured=declared.takes_structure), UNKNOWN)


def _changed(context: Context) -> Iterator[_Changed]:
    planned = context.plan.variables() if context.plan else {}
    if not planned:
        return
    for declared, origin in _given(context):
        if declared.name in planned and _differs(_value(context, declared), planned[declared.name]):
            yield _Changed(declared, origin, planned[declared.name])


def _differs(given: Value, planned: Value) -> bool:
    """Whether two values are certain to differ."""
    if given is UNKNOWN or planned is UNKNOWN:
        return False
    if isinstance(given, Members) and isinstance(planned, Members):
        return given.keys() != planned.keys() or any(_differs(given[key], planned[key]) for key in given)
    if isinstance(given, Items) and isinstance(planned, Items):
        return len(given) != len(planned) or any(map(_differs, given, planned))
    return given != planned


def _as_text(value: Value) -> Value:
    try:
        return as_string(value)
    except NotKnown:
        return value
