"""Settings: from the environment, then the project's .tfwrap.toml files, then the user's config.toml."""

import os
import re
from collections.abc import Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import Tool
from tfwrap.base.world import World

PROJECT_FILE = ".tfwrap.toml"
REHEARSAL_TABLE = "rehearsal"  # only `upgrade`, `rehearse` and `bisect` read it
ACCEPT_TABLE = "accept"  # the differences that a person has accepted; the shim does not read it either
# A checked-out repository is not trusted with anything that decides what is downloaded or run.
_PROJECT_KEYS = ("checks", "ignore", "rules", "frozen", "platforms")
_FOLDER_LISTS = ("rules", "policy")
_FILES = ("signing_key", "ca_bundle", "netrc")
_FROM_MANAGER = {"mirror": "REMOTE", "arch": "ARCH", "auto_install": "AUTO_INSTALL", "netrc": "NETRC_PATH"}
_FROM_TENV = ("arch", "auto_install")
_TRUE = ("1", "true", "yes", "on")
_FALSE = ("0", "false", "no", "off")


class Checks(StrEnum):
    ON = "on"
    WARN = "warn"  # nothing is stopped
    OFF = "off"


class Frozen(StrEnum):
    OFF = "false"
    IF_LOCKED = "if-locked"  # for a pipeline that serves projects with a lock and projects without one
    ON = "true"


class Settings(NamedTuple):
    checks: Checks = Checks.ON
    ignore: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    policy: tuple[str, ...] = ()
    mirror: str = ""
    signing_key: str = ""
    ca_bundle: str = ""
    netrc: str = ""
    arch: str = ""
    offline: bool = False
    auto_install: bool = True
    timeout: float = 30.0
    state_timeout: float = 10.0
    frozen: Frozen = Frozen.OFF
    platforms: tuple[str, ...] = ()

    @property
    def without_server(self) -> bool:
        """Whether no release can be fetched. Offline, a mirror on this machine's own disks still serves."""
        return self.offline and not is_local(self.mirror)


class SettingEntry(NamedTuple):
    """One setting, as one variable or file gives it."""

    key: str
    value: Any  # of the type that Settings has for the key
    variable: str = ""
    path: str = ""


def is_local(url: str) -> bool:
    """Whether a mirror, or a file in one, is on this machine's own disks."""
    return bool(url) and re.match(r"(?!file:)[a-z][a-z0-9+]+://", url, re.I) is None


def read_settings(world: World, tool: Tool, directory: str) -> tuple[Settings, list[str]]:
    """The settings, and what is wrong with the project's files, which is never a reason to stop a command."""
    complaints: list[str] = []
    values: dict[str, Any] = {}
    for entry in entries(world, tool, directory, complaints):
        if isinstance(entry.value, tuple):
            values[entry.key] = values.get(entry.key, ()) + entry.value
        elif entry.value is Frozen.ON and values.get("frozen") is Frozen.IF_LOCKED:
            values["frozen"] = Frozen.ON
        else:
            values.setdefault(entry.key, entry.value)
    if "mirror" in values:
        values["mirror"] = _with_tenv_credentials(world, tool, values["mirror"])
    return Settings(**values), complaints


def entries(world: World, tool: Tool, directory: str, complaints: list[str]) -> Iterator[SettingEntry]:
    """Yield each setting that a variable or a file gives, the one that wins first."""
    yield from _from_environment(world, tool)
    for folder in world.project_folders(directory):
        yield from _from_project_file(world, os.path.join(folder, PROJECT_FILE), complaints)
    for home in reversed(world.homes):
        yield from _from_own_file(world, os.path.join(home, "config.toml"))


def _from_environment(world: World, tool: Tool) -> Iterator[SettingEntry]:
    for key in Settings._fields:
        variables = [f"TFWRAP_{key.upper()}"]
        if key in _FROM_TENV:
            variables.append(f"TENV_{key.upper()}")
        if key in _FROM_MANAGER:
            variables.append(f"{tool.manager}_{_FROM_MANAGER[key]}")
        for variable in variables:
            text = world.env(variable).strip()
            if text:
                written = text.split(os.pathsep) if key in _FOLDER_LISTS else text
                yield SettingEntry(key, _value(key, written, variable, world.cwd), variable=variable)


def _from_project_file(world: World, path: str, complaints: list[str]) -> Iterator[SettingEntry]:
    try:
        table = world.toml(path) or {}
    except TfwrapError as error:
        complaints.append(f"{error}; the file is ignored")
        return
    for name, written in table.items():
        key = name.lower()
        if key in (REHEARSAL_TABLE, ACCEPT_TABLE):
            continue
        if key not in _PROJECT_KEYS:
            allowed = ", ".join(_PROJECT_KEYS)
            complaints.append(f"{world.shown(path)}: a project may set only {allowed}; {name} is ignored")
            continue
        try:
            value = _value(key, written, f"{world.shown(path)}: {name}", os.path.dirname(path))
        except TfwrapError as error:
            complaints.append(f"{error}; {name} is ignored")
            continue
        if key != "frozen" or value is Frozen.ON:  # a project may turn `frozen` on, and not off
            yield SettingEntry(key, value, path=path)


def _from_own_file(world: World, path: str) -> Iterator[SettingEntry]:
    for name, written in (world.toml(path) or {}).items():
        key = name.lower()
        if key not in Settings._fields:
            raise TfwrapError(f"{path}: {name} is not a setting; they are {', '.join(Settings._fields)}")
        yield SettingEntry(key, _value(key, written, f"{path}: {name}", os.path.dirname(path)), path=path)


def _value(key: str, written: object, where: str, folder: str) -> Any:
    """Convert a setting's value; a path starts from `folder`. No error shows the value, which may be secret."""
    default = Settings._field_defaults[key]
    if key in _FOLDER_LISTS:
        return tuple(_path(folder, item) for item in _strings(written, where) if item)
    if key == "ignore":
        return tuple(re.findall(r"[^\s,]+", " ".join(_strings(written, where)).lower()))
    if key == "platforms":
        return _platforms(written, where)
    if key == "checks":
        return _checks(written, where)
    if key == "frozen":
        return _frozen(written, where)
    if isinstance(default, bool):
        return _truth(written, f"{where} must be true or false")
    if isinstance(default, float):
        return _seconds(written, where)
    if key == "arch" and not (isinstance(written, str) and written.strip().isalnum()):
        raise TfwrapError(f"{where} must be a name such as amd64")
    if not isinstance(written, str):
        raise TfwrapError(f"{where} must be a string")
    if key in _FILES:
        return _path(folder, written.strip())
    return written.strip()


def _path(folder: str, written: str) -> str:
    return os.path.join(folder, os.path.expanduser(written))


def _strings(written: object, where: str) -> list[str]:
    items = [written] if isinstance(written, str) else written
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise TfwrapError(f"{where} must be a list of strings")
    return items


def _platforms(written: object, where: str) -> tuple[str, ...]:
    names = tuple(re.findall(r"[^\s,]+", " ".join(_strings(written, where)).lower()))
    if not all(re.fullmatch(r"[a-z0-9]+_[a-z0-9]+", name) for name in names):
        raise TfwrapError(f"{where} must be a list of names such as linux_amd64")
    return names


def _checks(written: object, where: str) -> Checks:
    if str(written).strip().lower() == Checks.WARN:
        return Checks.WARN
    return Checks.ON if _truth(written, f"{where} must be on, warn or off") else Checks.OFF


def _frozen(written: object, where: str) -> Frozen:
    if str(written).strip().lower() == Frozen.IF_LOCKED:
        return Frozen.IF_LOCKED
    return Frozen.ON if _truth(written, f"{where} must be true, false or if-locked") else Frozen.OFF


def _truth(written: object, complaint: str) -> bool:
    word = str(written).strip().lower()
    if word not in _TRUE + _FALSE:
        raise TfwrapError(complaint)
    return word in _TRUE


def _seconds(written: object, where: str) -> float:
    text = str(written).strip()
    if not re.fullmatch(r"\d{1,5}(\.\d+)?", text, re.ASCII) or not float(text):
        raise TfwrapError(f"{where} must be a number of seconds")
    return float(text)


def _with_tenv_credentials(world: World, tool: Tool, mirror: str) -> str:
    """Return the URL with tenv's credentials in it, where they get the same care as any others."""
    user = world.env(f"{tool.manager}_REMOTE_USER")
    password = world.env(f"{tool.manager}_REMOTE_PASSWORD")
    if not user or not password or is_local(mirror) or "@" in mirror:
        return mirror
    from urllib.parse import quote

    return mirror.replace("://", f"://{quote(user, safe='')}:{quote(password, safe='')}@", 1)
