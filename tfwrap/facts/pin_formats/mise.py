"""mise's files, among them asdf's `.tool-versions`, in the order that mise reads them. facts/mise.py reads one."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property

from tfwrap.base.tools import Tool
from tfwrap.base.world import World
from tfwrap.facts.pin_formats import PinSearch, PinValues, shared_text

TOOL_VERSIONS = ".tool-versions"
_IN_A_FOLDER = (
    ".mise.local.toml",
    "mise.local.toml",
    ".rtx.local.toml",
    "mise/config.local.toml",
    ".mise/config.local.toml",
    ".config/mise.local.toml",
    ".config/mise/mise.local.toml",
    ".config/mise/config.local.toml",
    ".mise.toml",
    "{default}",
    "mise.toml",
    ".rtx.toml",
    "mise/config.toml",
    ".mise/config.toml",
    ".mise/conf.d/*",
    ".config/mise.toml",
    ".config/mise/mise.toml",
    ".config/mise/config.toml",
    ".config/mise/conf.d/*",
)
_FOR_AN_ENVIRONMENT = (
    ".mise.{}.toml",
    ".mise/config.{}.toml",
    "mise.{}.toml",
    "mise/config.{}.toml",
    ".config/mise.{}.toml",
    ".config/mise/config.{}.toml",
)


def find(search: PinSearch, folder: str) -> Iterator[PinValues | None]:
    files = search.remembered.setdefault(__name__, MiseFiles(search.world, search.folders))
    if folder not in search.folders and files.default(search.tool):  # the home folder, which mise would not reach
        return
    for path in files.in_folder(folder):
        if written := files.read(search.tool, path):
            yield written._replace(is_default=path in files.user_wide)


class MiseFiles:
    """Every list here starts with the file that wins."""

    def __init__(self, world: World, folders: Sequence[str]) -> None:
        """`folders` are the project's directory and its parents."""
        self.world = world
        self.folders = folders

    def read(self, tool: Tool, path: str) -> PinValues | None:
        from tfwrap.facts.mise import read_mise_file

        return read_mise_file(self.world, tool, path, self)

    def default(self, tool: Tool) -> PinValues | None:
        """Return the pin in the user-wide files, taken in the order that mise meets them on its way up."""
        found = (self.read(tool, path) for path in self.everything if path in self.user_wide)
        return next(filter(None, found), None)

    def in_folder(self, folder: str) -> Sequence[str]:
        return () if folder in self._beyond_ceiling else self._existing(folder, *self._names)

    @cached_property
    def user_wide(self) -> list[str]:
        """The global files, then the system's."""
        world = self.world
        named = world.env("MISE_GLOBAL_CONFIG_FILE") or world.env("MISE_CONFIG_FILE")
        own = [world.absolute(named)] if named else self._in_config_folder(self._config_folder)
        named = world.env("MISE_SYSTEM_CONFIG_FILE")
        system = [world.absolute(named)] if named else self._in_config_folder(self._system_folder)
        return own + system

    @cached_property
    def everything(self) -> list[str]:
        local = [path for folder in self.folders for path in self.in_folder(folder)]
        return list(dict.fromkeys(local + self.user_wide))

    @cached_property
    def _names(self) -> list[str]:
        names = []
        for environment in reversed(self._environments):
            names += [name.format(f"{environment}.local") for name in _FOR_AN_ENVIRONMENT]
            names += [name.format(environment) for name in _FOR_AN_ENVIRONMENT]
        default = self.world.env("MISE_DEFAULT_CONFIG_FILENAME") or "mise.toml"
        usual = [name.format(default=default) for name in _IN_A_FOLDER]
        names += self._listed("MISE_OVERRIDE_CONFIG_FILENAMES")[::-1] or usual
        default = self.world.env("MISE_DEFAULT_TOOL_VERSIONS_FILENAME") or TOOL_VERSIONS
        names += self._listed("MISE_OVERRIDE_TOOL_VERSIONS_FILENAMES")[::-1] or [default, TOOL_VERSIONS]
        return list(dict.fromkeys(names))

    def _existing(self, folder: str, *names: str) -> Sequence[str]:
        found = (path for name in names for path in self._matching(folder, name))
        return self.world.once((__name__, folder, names), lambda: tuple(found))

    def _matching(self, folder: str, name: str) -> list[str]:
        first_step, _, rest = name.partition("/")
        # One look at a missing folder spares the warm path a look at each name in it.
        if rest and first_step and not self.world.is_folder(os.path.join(folder, first_step)):
            return []
        path = os.path.normpath(os.path.join(folder, name))
        if not name.endswith("/*"):
            return [path] if self.world.is_file(path) else []
        inner = os.path.dirname(path)
        if not self.world.is_folder(inner):
            return []
        return [os.path.join(inner, each) for each in reversed(self.world.names(inner, (".toml",)))]

    def _in_config_folder(self, folder: str) -> list[str]:
        if not folder or not self.world.is_folder(folder):
            return []
        latest_first = self._environments[::-1]
        infixes = [*(f".{each}.local" for each in latest_first), ".local", *(f".{each}" for each in latest_first), ""]
        names = [f"{stem}{infix}.toml" for infix in infixes for stem in ("mise", "config")]
        return list(self._existing(folder, *names, "conf.d/*"))

    @cached_property
    def _config_folder(self) -> str:
        world = self.world
        if named := world.env("MISE_CONFIG_DIR"):
            return world.absolute(named)
        if named := world.env("XDG_CONFIG_HOME"):
            return os.path.join(world.absolute(named), "mise")
        return os.path.join(world.user_home, ".config", "mise") if world.user_home else ""

    @cached_property
    def _system_folder(self) -> str:
        return self.world.env("MISE_SYSTEM_CONFIG_DIR") or self.world.env("MISE_SYSTEM_DIR") or "/etc/mise"

    @cached_property
    def _environments(self) -> list[str]:
        for variable in ("MISE_ENV", "MISE_PROFILE", "MISE_ENVIRONMENT"):
            if self.world.env(variable):
                return self._listed(variable, ",")
        return self._early_setting("env")

    @cached_property
    def _beyond_ceiling(self) -> set[str]:
        """Return the folders that mise does not read: each ceiling folder, and its parents."""
        ceilings = self._listed("MISE_CEILING_PATHS") or self._early_setting("ceiling_paths")
        for index, folder in enumerate(self.folders):
            if folder in map(os.path.normpath, ceilings):
                return set(self.folders[index:])
        return set()

    def _early_setting(self, key: str) -> list[str]:
        """Read a setting from miserc.toml, which holds those that decide which other files are read."""
        paths: list[str] = []
        for folder in self.folders:
            paths += self._existing(folder, ".miserc.toml")
            if folder == self.world.user_home:
                break
            paths += self._existing(folder, ".config/miserc.toml")
        for folder in filter(None, (self._config_folder, self._system_folder)):
            paths += self._existing(folder, "miserc.toml")
        for path in paths:
            value = self.world.parse_toml(path, shared_text(self.world, path, [key])).get(key)
            if isinstance(value, list):
                return [str(item) for item in value]
        return []

    def _listed(self, variable: str, separator: str = os.pathsep) -> list[str]:
        return [item for item in self.world.env(variable).split(separator) if item]
