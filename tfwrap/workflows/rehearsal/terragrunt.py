"""A side that runs through Terragrunt. Terragrunt calls shim/rehearsed.py, which keeps each call harmless."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence

from tfwrap.base.tools import TOOLS
from tfwrap.facts.terragrunt_unit import Unit
from tfwrap.workflows.rehearsal.orders import Call, Orders
from tfwrap.workflows.rehearsal.script import Script
from tfwrap.workflows.rehearsal.side import Overlay, Program, Side
from tfwrap.workflows.rehearsal.workshop import Completed, Workshop

# Each would have Terragrunt run other units, create a bucket, or write outside the copy.
_NOT_INHERITED = (
    "ALL BACKEND_BOOTSTRAP CONFIG DOWNLOAD_DIR FILTER FILTER_AFFECTED GRAPH INPUTS_DEBUG DEBUG JSON_OUT_DIR OUT_DIR "
    "LOG_FORMAT LOG_CUSTOM_FORMAT LOG_LEVEL REPORT_FILE REPORT_SCHEMA_FILE SOURCE_UPDATE TFPATH WORKING_DIR"
).split()
_SETTINGS = {
    "TG_NON_INTERACTIVE": "true",
    "TG_NO_COLOR": "true",
    "TG_TF_FORWARD_STDOUT": "true",
    "TG_BACKEND_REQUIRE_BOOTSTRAP": "true",
    "TG_DISABLE_BUCKET_UPDATE": "true",
    "TG_NO_AUTO_RETRY": "true",  # a second try would hide a fault that strikes at random
    "TG_NO_AUTO_PROVIDER_CACHE_DIR": "true",
}


class TerragruntSide(Side):
    validates_while_planning = False  # Terragrunt writes the working folder anew for each command

    def __init__(
        self, workshop: Workshop, script: Script, program: Program, overlay: Overlay, others: Mapping[str, str]
    ) -> None:
        """`others` gives the binary of each unit that this one depends on."""
        super().__init__(workshop, script, program, overlay)
        self._others = {self.stage.path(folder): binary for folder, binary in others.items()}
        self._orders_path = os.path.join(self.private, "orders.json")
        self._call_path = os.path.join(self.private, "call.json")
        for unit in script.units:
            self._copy_cached_state(unit)
        self._terragrunt_environ = self._environ_for_terragrunt()

    def _copy_cached_state(self, unit: Unit) -> None:
        """With no backend, the state is in Terragrunt's cache. It copies a unit's files to the new one."""
        if unit.working_folder is None:
            return
        for name in ("terraform.tfstate", "terraform.tfstate.d"):
            source = os.path.join(unit.working_folder, name)
            destination = os.path.join(self.stage.path(unit.directory), name)
            if os.path.lexists(destination):
                continue
            if os.path.isdir(source):
                shutil.copytree(source, destination)
            elif os.path.isfile(source):
                shutil.copy(source, destination)

    def _environ_for_terragrunt(self) -> dict[str, str]:
        dropped = {f"{prefix}_{name}" for prefix in ("TG", "TERRAGRUNT") for name in _NOT_INHERITED}
        environ = {name: value for name, value in self.environ.items() if name not in dropped}
        launchers = {tool: self._write_launcher(tool.command) for tool in TOOLS}
        environ["TG_TF_PATH"] = launchers[self.program.tool]
        environ["PATH"] = os.pathsep.join([self.private, environ.get("PATH", os.defpath)])  # for hooks
        if any(unit.setting("download_dir") for unit in self.script.units):
            environ["TG_DOWNLOAD_DIR"] = os.path.join(self.private, "downloads")
        return environ | _SETTINGS

    def _write_launcher(self, name: str) -> str:
        # -P keeps a repository from supplying the module.
        words = [sys.executable, "-P", "-m", "tfwrap.shim.rehearsed", self._orders_path]
        path = os.path.join(self.private, name)
        text = f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n'
        if os.name == "nt":
            path += ".cmd"
            text = "@" + " ".join(f'"{word}"' for word in words) + " %*\n"
        with open(path, "w", encoding="utf-8") as file:
            file.write(text)
        os.chmod(path, 0o700)
        return path

    def start_init(self, args: Sequence[str], environ: Mapping[str, str]) -> Completed:
        completed = self.run(args, environ)
        if not os.path.exists(self._call_path):
            if completed.status == 0:
                return Completed(1, b"", b"Error: Terragrunt did not run the binary for this unit")
            return completed
        with open(self._call_path, encoding="utf-8") as file:
            call = Call(**json.load(file))
        # `validate` and `show` need nothing more of Terragrunt, and are much quicker without it.
        self.working_folder = call.folder
        self.workspace = call.workspace
        self.environ = call.environ
        return completed

    def run(self, args: Sequence[str], environ: Mapping[str, str]) -> Completed:
        terragrunt = shutil.which("terragrunt", path=self.script.environ.get("PATH"))
        if terragrunt is None:
            return Completed(127, b"", b"Error: terragrunt is not on PATH")
        orders = Orders(
            binary=self.program.path,
            other_units=self._others,
            workspace=self.workspace,
            modules=self.modules_to_reuse,
            plan_path=self.plan_path,
            call_path=self._call_path,
        )
        with open(self._orders_path, "w", encoding="utf-8") as file:
            json.dump(orders._asdict(), file)
        return self.execute([terragrunt, "run", "--", *args], self.root_folder, {**self._terragrunt_environ, **environ})
