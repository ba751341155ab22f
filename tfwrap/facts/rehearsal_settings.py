"""The [rehearsal] table of .tfwrap.toml: how each root is initialised and planned."""

import os
import re
import shlex
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from tfwrap.base.errors import UsageError
from tfwrap.base.settings import PROJECT_FILE, REHEARSAL_TABLE
from tfwrap.base.world import World
from tfwrap.facts.rehearsal_flags import check_flags

_WORKSPACE_NAME = re.compile(r"[\w~$&+:=@-][\w.~$&+:=@-]*", re.ASCII)  # what a URL's path takes unescaped
_LONGEST_TIMEOUT = 86_400


class RehearsalSettings(NamedTuple):
    init: tuple[str, ...] = ()
    plan: tuple[str, ...] = ()
    workspaces: tuple[str, ...] = ()  # none means the one that is selected
    timeout: float = 1800.0  # seconds, for each command
    stateless: bool = False  # the root has no state anywhere, so `validate` or a plan of nothing is all there is


def read_rehearsal_settings(world: World, directory: str) -> RehearsalSettings:
    """For each key the nearest file wins. Within a file, a root's own table beats a pattern, and that the rest."""
    values: dict[str, Any] = {}
    for folder in world.project_folders(directory):
        path = os.path.join(folder, PROJECT_FILE)
        for key, table in (world.toml(path) or {}).items():
            if key.lower() == REHEARSAL_TABLE:
                relative = os.path.relpath(directory, os.path.realpath(folder)).replace(os.sep, "/")
                values = _values_for(relative, table, f"{world.shown(path)}: {key}") | values
    return RehearsalSettings(**values)


def _values_for(root: str, table: Any, where: str) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise UsageError(f"{where} must be a table, as in [{REHEARSAL_TABLE}]")
    shared: dict[str, Any] = {}
    by_pattern: dict[str, Any] = {}
    own: dict[str, Any] = {}
    for key, value in table.items():
        if not isinstance(value, dict):
            shared |= _converted({key: value}, where)
            continue
        values = _converted(value, f'{where}."{key}"')
        pattern = os.path.normpath(key.strip().replace("\\", "/")).replace(os.sep, "/")
        if pattern == root:
            own |= values
        elif fnmatchcase(root, pattern):
            by_pattern |= values
    return shared | by_pattern | own


def _converted(table: dict[str, Any], where: str) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for written, value in table.items():
        key = written.strip().lower()
        if key in ("init", "plan"):
            values[key] = _flags(key, value, f"{where}.{written}")
        elif key == "workspaces":
            values[key] = _workspaces(value, f"{where}.{written}")
        elif key == "stateless":
            if not isinstance(value, bool):
                raise UsageError(f"{where}.{written} must be true or false, with no quotes")
            values[key] = value
        elif key == "timeout":
            values[key] = _seconds(value, f"{where}.{written}")
        elif isinstance(value, dict):
            example = f'[{REHEARSAL_TABLE}."envs/prod"]'
            raise UsageError(f"{where}: for a root in a subfolder, write its path in quotes, as in {example}")
        else:
            keys = ", ".join(RehearsalSettings._fields)
            raise UsageError(f"{where}: {written} is not a setting of a rehearsal; they are {keys}")
    return values


def _strings(value: Any, where: str) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise UsageError(f"{where} must be a list of strings")
    return [item.strip() for item in value if item.strip()]


def _flags(command: str, value: Any, where: str) -> tuple[str, ...]:
    if isinstance(value, str):
        try:
            value = shlex.split(value)
        except ValueError:
            raise UsageError(f"{where} has a quote that is not closed") from None
    words = _strings(value, where)
    if any("\0" in word for word in words):
        raise UsageError(f"{where} has a NUL character")
    check_flags(command, words, where)
    return tuple(words)


def _workspaces(value: Any, where: str) -> tuple[str, ...]:
    names = _strings([value] if isinstance(value, str) else value, where)
    for name in names:
        if not _WORKSPACE_NAME.fullmatch(name):
            raise UsageError(f"{where}: {name[:60]!r} is not the name of a workspace")
    return tuple(dict.fromkeys(names))


def _seconds(value: Any, where: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= _LONGEST_TIMEOUT:
        raise UsageError(f"{where} must be a number of seconds, at most {_LONGEST_TIMEOUT}")
    return float(value)
