"""Running Terragrunt in a private copy. It calls shim/rehearsed.py in place of the binary, so no call does harm."""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from tfwrap.base.files import is_under
from tfwrap.base.tools import TOOLS, Tool
from tfwrap.base.versions import Version, parse_version
from tfwrap.binaries.running import Completed
from tfwrap.rehearsal.private_copy import PrivateCopy
from tfwrap.rehearsal.terragrunt_protocol import Orders

# Earlier ones need an experiment for `run` and `find`. Before 0.73, they ignore the settings below.
OLDEST = Version(0, 78, 0)
# Each would have Terragrunt run other units, create a bucket, or write outside the copy.
_NOT_INHERITED = (
    "ALL BACKEND_BOOTSTRAP CONFIG DOWNLOAD DOWNLOAD_DIR FILTER FILTER_AFFECTED GRAPH INPUTS_DEBUG DEBUG JSON_OUT_DIR "
    "OUT_DIR LOG_FORMAT LOG_CUSTOM_FORMAT LOG_LEVEL REPORT_FILE REPORT_SCHEMA_FILE SOURCE_UPDATE TFPATH WORKING_DIR"
).split()
# That cache is outside the copy, and a lock that is written through it has no checksums for other platforms.
_PROVIDER_CACHE = ("TG_PROVIDER_CACHE", "TERRAGRUNT_PROVIDER_CACHE")
_SETTINGS = {
    "TG_NON_INTERACTIVE": "true",
    "TG_NO_COLOR": "true",
    "TG_TF_FORWARD_STDOUT": "true",
    "TG_BACKEND_REQUIRE_BOOTSTRAP": "true",
    "TG_DISABLE_BUCKET_UPDATE": "true",
    "TG_NO_AUTO_RETRY": "true",  # a second try would hide a fault that strikes at random
    "TG_NO_AUTO_PROVIDER_CACHE_DIR": "true",
    "TG_NO_FILTERS_FILE": "true",
}

Execute = Callable[[Sequence[str], str, Mapping[str, str]], Completed]


class Terragrunt:
    def __init__(
        self, execute: Execute, copy: PrivateCopy, repository: str, orders: Orders, environ: Mapping[str, str]
    ) -> None:
        self.orders = orders
        self._execute = execute
        self._copy = copy
        self._path = shutil.which("terragrunt", path=environ.get("PATH"))
        self._orders_path = os.path.join(orders.private, "orders.json")
        dropped = {f"{prefix}_{name}" for prefix in ("TG", "TERRAGRUNT") for name in _NOT_INHERITED}
        dropped |= {name for name in environ if name.startswith(_PROVIDER_CACHE)}
        self.environ = {name: value for name, value in environ.items() if name not in dropped}
        for name, value in self.environ.items():
            # A unit may find its files through a variable such as GITHUB_WORKSPACE.
            if is_under(value, repository) and os.path.isdir(value) and not _is_setting(name):
                self.environ[name] = copy.path(value)
        launchers = {tool.name: self._write_launcher(tool) for tool in TOOLS}
        self.environ["TG_TF_PATH"] = launchers[orders.tool]
        self.environ["PATH"] = os.pathsep.join([orders.private, environ.get("PATH", os.defpath)])  # for hooks
        self.environ |= _SETTINGS

    def _write_launcher(self, tool: Tool) -> str:
        # -P keeps a repository from supplying the module.
        words = [sys.executable, "-P", "-m", "tfwrap.shim.rehearsed", self._orders_path]
        path = os.path.join(self.orders.private, tool.command)
        text = f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n'
        if os.name == "nt":
            path += ".cmd"
            text = "@" + " ".join(f'"{word}"' for word in words) + " %*\n"
        with open(path, "w", encoding="utf-8") as file:
            file.write(text)
        os.chmod(path, 0o700)
        return path

    def run(self, args: Sequence[str], folder: str, environ: Mapping[str, str] = {}) -> Completed:
        """Run a command of Terragrunt's in the copy of a real folder, unless this Terragrunt could do harm."""
        if self._refusal:
            return Completed(127, b"", f"Error: {self._refusal}".encode())
        with open(self._orders_path, "w", encoding="utf-8") as file:
            json.dump(self.orders._asdict(), file)
        return self._start(args, folder, environ)

    def _start(self, args: Sequence[str], folder: str, environ: Mapping[str, str] = {}) -> Completed:
        assert self._path is not None
        return self._execute([self._path, *args], self._copy.path(folder), {**self.environ, **environ})

    @cached_property
    def _refusal(self) -> str:
        """Ask for the version in the unit's folder, as a version manager may choose one by it."""
        if self._path is None:
            return "terragrunt is not on PATH"
        answer = self._start(["--version"], self.orders.unit)
        said = re.search(r"terragrunt version (\S+)", answer.text)
        if answer.status != 0 or said is None:
            return "the terragrunt on PATH does not tell its version"
        version = parse_version(said.group(1))
        if version:
            is_safe = version.core >= OLDEST.core
        else:  # a build from source has no number, as conda-forge's do not
            is_safe = re.search(r"^ +find\b", self._start(["--help"], self.orders.unit).text, re.M) is not None
        if is_safe:
            return ""
        return (
            f"{f'Terragrunt {version}' if version else 'this Terragrunt'} is too old to be kept from creating or "
            f"changing a state's bucket, so it was not run; install Terragrunt {OLDEST} or later"
        )


def _is_setting(name: str) -> bool:
    """True for a variable of the binary's or of tfwrap's, which must keep its value."""
    return name.startswith(("TF", "TOFU")) or name in ("HOME", "PATH", "TMPDIR")
