"""Settings: from the environment, then the project's .tfwrap.toml files, then the user's config.toml."""

import os
import re
from typing import Any, NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import Tool
from tfwrap.base.world import World

PROJECT_FILE = ".tfwrap.toml"
REHEARSAL_TABLE = "rehearsal"  # only `upgrade` and `bisect` read it
# A checked-out repository is not trusted with anything that decides what is downloaded or run.
_PROJECT_KEYS = ("checks", "ignore", "rules", "frozen")
_PATHS = ("rules", "signing_key", "ca_bundle", "netrc")
_FROM_MANAGER = {"mirror": "REMOTE", "arch": "ARCH", "auto_install": "AUTO_INSTALL", "netrc": "NETRC_PATH"}
_FROM_TENV = {"arch": ("TENV_ARCH",), "auto_install": ("TENV_AUTO_INSTALL",)}
_TRUTH = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(("0", "false", "no", "off"), False)


class Settings(NamedTuple):
    checks: str = "on"
    ignore: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    mirror: str = ""
    signing_key: str = ""
    ca_bundle: str = ""
    netrc: str = ""
    arch: str = ""
    offline: bool = False
    auto_install: bool = True
    timeout: float = 30.0
    state_timeout: float = 10.0
    frozen: bool = False

    @property
    def without_server(self) -> bool:
        """Offline, a mirror on this machine's own disks still serves."""
        return self.offline and not is_local(self.mirror)


def is_local(url: str) -> bool:
    """Whether a mirror, or a file in one, is on this machine's own disks."""
    return bool(url) and re.match(r"(?!file:)[a-z][a-z0-9+]+://", url, re.I) is None


def read_settings(world: World, tool: Tool, directory: str) -> tuple[Settings, list[str]]:
    """The settings, and what is wrong with the project's files, which is never a reason to stop a command."""
    values: dict[str, Any] = {}
    complaints = []

    def take(key: str, value: Any, where: str, folder: str) -> None:
        value = _converted(key, value, where)
        if key in _PATHS:
            paths = [os.path.join(folder, os.path.expanduser(each)) for each in (value if key == "rules" else [value])]
            value = tuple(paths) if key == "rules" else paths[0]
        values[key] = values.get(key, ()) + value if isinstance(value, tuple) else values.get(key, value)

    for key in Settings._fields:
        inherited = [f"{tool.manager}_{_FROM_MANAGER[key]}"] if key in _FROM_MANAGER else []
        for name in (f"TFWRAP_{key.upper()}", *_FROM_TENV.get(key, ()), *inherited):
            if value := world.env(name).strip():
                take(key, value.split(os.pathsep) if key == "rules" else value, name, world.cwd)
    for folder in world.project_folders(directory):
        path = os.path.join(folder, PROJECT_FILE)
        try:
            table = world.toml(path) or {}
        except TfwrapError as error:
            table = {}
            complaints.append(f"{error}; the file is ignored")
        for key, value in table.items():
            if key.lower() == REHEARSAL_TABLE:
                continue
            try:
                if key.lower() not in _PROJECT_KEYS:
                    raise TfwrapError(f"{world.shown(path)}: a project may set only {', '.join(_PROJECT_KEYS)}")
                if key.lower() == "frozen" and not _converted("frozen", value, f"{world.shown(path)}: {key}"):
                    continue  # a project may turn it on, and not off
                take(key.lower(), value, f"{world.shown(path)}: {key}", folder)
            except TfwrapError as error:
                complaints.append(f"{error}; {key} is ignored")
    for home in reversed(world.homes):
        path = os.path.join(home, "config.toml")
        for key, value in (world.toml(path) or {}).items():
            if key.lower() not in Settings._fields:
                raise TfwrapError(f"{path}: {key} is not a setting; they are {', '.join(Settings._fields)}")
            take(key.lower(), value, f"{path}: {key}", home)
    if "mirror" in values:
        values["mirror"] = _with_tenv_credentials(world, tool, values["mirror"])
    return Settings(**values), complaints


def _with_tenv_credentials(world: World, tool: Tool, mirror: str) -> str:
    """In the URL they get the same care as any other credentials there."""
    user = world.env(f"{tool.manager}_REMOTE_USER")
    password = world.env(f"{tool.manager}_REMOTE_PASSWORD")
    if not user or not password or is_local(mirror) or "@" in mirror:
        return mirror
    from urllib.parse import quote

    return mirror.replace("://", f"://{quote(user, safe='')}:{quote(password, safe='')}@", 1)


def _converted(key: str, value: Any, where: str) -> Any:
    """A value is never shown: a mirror's may hold a password."""
    default = Settings._field_defaults[key]
    text = str(value).strip()
    if isinstance(default, tuple):
        items = [value] if isinstance(value, str) else value
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            raise TfwrapError(f"{where} must be a list of strings")
        return tuple(re.findall(r"[^\s,]+", " ".join(items).lower()) if key == "ignore" else filter(None, items))
    if isinstance(default, bool):
        if text.lower() not in _TRUTH:
            raise TfwrapError(f"{where} must be true or false")
        return _TRUTH[text.lower()]
    if isinstance(default, float):
        if not re.fullmatch(r"\d{1,5}(\.\d+)?", text) or not float(text):
            raise TfwrapError(f"{where} must be a number of seconds")
        return float(text)
    if key == "checks":
        if text.lower() not in (*_TRUTH, "warn"):
            raise TfwrapError(f"{where} must be on, warn or off")
        return {True: "on", False: "off", None: "warn"}[_TRUTH.get(text.lower())]
    if not isinstance(value, str) or (key == "arch" and not text.isalnum()):
        raise TfwrapError(f"{where} must be {'a name such as amd64' if key == 'arch' else 'a string'}")
    return text
