"""The keys of a trigger that are about the command and its surroundings, and not about any one block."""

import os
from collections.abc import Iterable

from tfwrap.facts.invocation import Flag
from tfwrap.rules.context import Context
from tfwrap.rules.patterns import glob
from tfwrap.rules.rule import Table, listed


def circumstances_hold(trigger: Table, context: Context) -> bool:
    invocation = context.invocation
    flags = invocation.flags if invocation else ()
    if "tool" in trigger and trigger["tool"] != context.config.tool.name:
        return False
    if "flags" in trigger and not _has_flag(trigger["flags"], flags):
        return False
    if "no_flags" in trigger and _has_flag(trigger["no_flags"], flags):
        return False
    if "subcommand" in trigger and not _has_subcommand(trigger["subcommand"], context):
        return False
    if "saved_plan" in trigger and trigger["saved_plan"] != (context.plan is not None):
        return False
    if "mentions" in trigger and not _mentions(trigger["mentions"], context):
        return False
    if "env" in trigger and not any(_is_set(pattern, context) for pattern in listed(trigger["env"])):
        return False
    return "files" not in trigger or any(_has_file(pattern, context) for pattern in listed(trigger["files"]))


def _has_subcommand(patterns: str | list[str], context: Context) -> bool:
    """With no command, a root that has tests is taken to run them."""
    if context.invocation:
        return glob(patterns, context.invocation.subcommand)
    return context.as_it_stands and "test" in listed(patterns) and bool(context.test_blocks)


def _mentions(texts: str | list[str], context: Context) -> bool:
    return any(context.config.mentions(text.encode()) for text in listed(texts))


def _has_flag(patterns: str | list[str], flags: Iterable[Flag]) -> bool:
    for flag in flags:
        for pattern in listed(patterns):
            name, equals, value = pattern.lstrip("-").partition("=")
            setting_matches = glob(value, flag.setting) if equals else flag.setting != "false"
            if setting_matches and glob(name, flag.name):
                return True
    return False


def _is_set(pattern: str, context: Context) -> bool:
    prefix, *_ = _fixed_parts(pattern)
    variables = context.world.env_starting(prefix)
    return any(value and glob(pattern, name) for name, value in variables.items())


def _has_file(pattern: str, context: Context) -> bool:
    folder, name_pattern = os.path.split(os.path.join(context.config.root.folder.path, pattern))
    *_, ending = _fixed_parts(name_pattern)
    return any(glob(name_pattern, name) for name in context.world.names(folder, (ending,)))


def _fixed_parts(pattern: str) -> list[str]:
    return pattern.replace("?", "*").split("*")
