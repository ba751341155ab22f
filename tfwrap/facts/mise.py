"""A pin in one of mise's files, with its templates and its lock file. Nothing is ever run to work it out."""

import os
import re
import sys
from typing import Any, NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import Tool
from tfwrap.base.world import World
from tfwrap.facts.pin_formats import PinValues, line_of, meaningful_lines, quoted_value, shared_text
from tfwrap.facts.pin_formats.mise import MiseFiles

_PLACEHOLDER = r"\{\{-?\s*(.*?)\s*-?\}\}"
_QUOTED = r"""(?:'([^']*)'|"([^"]*)")"""
_LOOK_UP = rf"(vars|env)\.(\w+)(?:\s*\|\s*default\(\s*value\s*=\s*{_QUOTED}\s*\))?"
_GET_ENV = rf"""get_(env)\(\s*name\s*=\s*['"](\w+)['"]\s*(?:,\s*default\s*=\s*{_QUOTED}\s*)?\)"""
_MOST_LOOK_UPS = 50
_SYSTEM = {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform)


class _Definition(NamedTuple):
    value: str
    path: str  # empty for a variable of the environment, or a template's default
    line: int


def read_mise_file(world: World, tool: Tool, path: str, files: MiseFiles) -> PinValues | None:
    if not path.endswith(".toml"):
        written = _read_tool_versions(world, tool, path)
        return written and _Templates(world, files, written).rendered()
    text = shared_text(world, path, (tool.name, tool.command))
    tools = world.parse_toml(path, text).get("tools")
    if not isinstance(tools, dict):
        return None
    for key, entry in tools.items():
        if _names_tool(key, tool) and (values := _values(entry)):
            line = line_of(text, key, values[0].removeprefix("prefix:"))
            written = _Templates(world, files, PinValues(values, path, line)).rendered()
            return _locked(world, files, path, key, written.values[0]) or written
    return None


def _read_tool_versions(world: World, tool: Tool, path: str) -> PinValues | None:
    names = (tool.name, tool.command)
    found = None
    for line in meaningful_lines(shared_text(world, path, names)):
        # A template of mise's may hold spaces.
        name, *values = re.findall(r"(?:\{\{.*?\}\}|\S)+", line.text)
        if name.lower().removesuffix(":") not in names:
            continue
        if found and found.values != values:
            # asdf takes the first line, and tenv the last.
            raise TfwrapError(f"{world.shown(path)}:{line.number}: this is a second line for {name}; keep only one")
        found = found or PinValues(values or [""], path, line.number)
    return found


def _names_tool(key: str, tool: Tool) -> bool:
    """True if a key of mise's names the tool, alone or with a backend, as in `aqua:hashicorp/terraform`."""
    return re.split("[:/]", key.lower())[-1] in (tool.name, tool.command)


def _values(entry: Any) -> list[str]:
    values = []
    for item in entry if isinstance(entry, list) else [entry]:
        if not isinstance(item, dict):
            values.append(quoted_value(item))
        elif _SYSTEM not in str(item.get("os", _SYSTEM)):
            continue
        elif "version" in item:
            values.append(quoted_value(item["version"]))
        else:
            kind = next((kind for kind in ("prefix", "ref", "path") if kind in item), "version")
            values.append(f"{kind}:{quoted_value(item.get(kind, ''))}")
    return values


def _locked(world: World, files: MiseFiles, config_path: str, key: str, value: str) -> PinValues | None:
    """The release that `mise lock` recorded for a value that does not name one."""
    path = _lock_path(config_path)
    wanted = value.removeprefix("prefix:").removeprefix("v")
    if not world.is_file(path) or not _reads_locks(world, files):
        return None
    text = shared_text(world, path, [key.lower()])
    tools = world.parse_toml(path, text).get("tools")
    entries = tools.get(key, []) if isinstance(tools, dict) else []
    for entry in entries if isinstance(entries, list) else [entries]:
        version = str(entry.get("version") if isinstance(entry, dict) else entry)
        if wanted == "latest" or version.removeprefix("v").startswith(f"{wanted}."):
            return PinValues([version], path, line_of(text, key, version), changed_with="`mise upgrade`")
    return None


def _lock_path(config_path: str) -> str:
    """mise.lock, with the environment and the `.local` that the configuration file's name has."""
    folder, name = os.path.split(config_path)
    if os.path.basename(folder) == "conf.d":
        folder = os.path.dirname(folder)
    named = re.fullmatch(r"(?:\.?mise|config)(\.(?!local\.)[^.]+)(?:\.local)?\.toml", name)
    environment = named[1] if named else ""
    local = ".local" if ".local." in name else ""
    return os.path.join(folder, f"mise{environment}{local}.lock")


def _reads_locks(world: World, files: MiseFiles) -> bool:
    if setting := world.env("MISE_LOCKFILE"):
        return setting.lower() not in ("0", "false", "no", "off")
    for path in files.everything:
        settings = _table(world, path, "settings", "lockfile")
        if "lockfile" in settings:
            return settings["lockfile"] is not False
    return True


def _table(world: World, path: str, name: str, word: str) -> dict[str, Any]:
    if not path.endswith(".toml"):
        return {}
    table = world.parse_toml(path, shared_text(world, path, [word.lower()])).get(name)
    return table if isinstance(table, dict) else {}


class _Templates:
    """The templates that only look a value up: `vars.NAME`, `env.NAME` and `get_env`."""

    def __init__(self, world: World, files: MiseFiles, written: PinValues) -> None:
        self.world = world
        self.files = files
        self.written = written
        self.look_ups = 0

    def rendered(self) -> PinValues:
        first = self.written.values[0]
        if not any("{" in value for value in self.written.values):
            return self.written
        values = [self._render(value) for value in self.written.values]
        whole = re.fullmatch(_PLACEHOLDER, first)
        if whole and first.count("{{") == 1:
            definition = self._look_up(whole[1])
            if definition.path and definition.value == values[0]:
                return PinValues(values, definition.path, definition.line)
        if values[0] == first:
            return self.written._replace(values=values)
        return self.written._replace(values=values, changed_with="an edit of what its template reads")

    def _render(self, template: str) -> str:
        if "{%" in template:
            raise self._refusal("it has a template statement")
        return re.sub(_PLACEHOLDER, lambda match: self._render(self._look_up(match[1]).value), template)

    def _look_up(self, expression: str) -> _Definition:
        self.look_ups += 1
        if self.look_ups > _MOST_LOOK_UPS:
            raise self._refusal("its templates refer to each other")
        match = re.fullmatch(_LOOK_UP, expression) or re.fullmatch(_GET_ENV, expression)
        if match is None:
            raise self._refusal("only vars.NAME, env.NAME and get_env() are read in a template")
        table, name, single_quoted, double_quoted = match.groups()
        definition = None
        if not expression.startswith("get_env"):
            definition = self._defined(table, name)
        if definition is None and table == "env" and self.world.env(name):
            definition = self._from_environment(name)
        if definition:
            return definition
        default = double_quoted if single_quoted is None else single_quoted
        if default is None:
            raise self._refusal(f"{table}.{name} has no value that tfwrap can see")
        return _Definition(default, "", 0)

    def _from_environment(self, name: str) -> _Definition:
        """Look up a variable. A repository may name any, so a value that could be a secret is not passed on."""
        value = self.world.env(name)
        if not re.fullmatch(r"latest|v?\d{1,3}(\.\d{1,3}){0,2}(-(alpha|beta|rc)\d{0,8})?", value.strip()):
            raise self._refusal(f"the variable {name} does not hold a version")
        return _Definition(value.strip(), "", 0)

    def _defined(self, table_name: str, name: str) -> _Definition | None:
        for path in self.files.everything:
            table = _table(self.world, path, table_name, table_name)
            if name in table:
                value = table[name]
                if isinstance(value, dict):
                    value = value.get("value")
                if not isinstance(value, str):
                    raise self._refusal(f"{table_name}.{name} is not a string")
                return _Definition(value, path, line_of(shared_text(self.world, path, [table_name]), name, value))
            loaded = table.get("_")
            if isinstance(loaded, dict) and loaded.keys() & {"file", "source"}:
                raise self._refusal(f"{self.world.shown(path)} loads {table_name} from another file")
        return None

    def _refusal(self, reason: str) -> TfwrapError:
        place = f"{self.world.shown(self.written.path)}:{self.written.line}"
        return TfwrapError(
            f"{place}: cannot work out this pin without running mise, as {reason}; "
            "write the version there, or set TFWRAP_VERSION"
        )
