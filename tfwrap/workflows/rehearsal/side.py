"""One release with its own copy of a root: `init`, `validate`, `plan`, or any other command."""

import json
import os
import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from tfwrap.base.tools import OPENTOFU, TERRAFORM, Tool
from tfwrap.base.versions import Version
from tfwrap.facts.rehearsal_flags import harmless_flags
from tfwrap.workflows.rehearsal import providers
from tfwrap.workflows.rehearsal.data_folder import DATA_FOLDER, prepare_data_folder, selected_workspace
from tfwrap.workflows.rehearsal.failures import Failure, Step, failure_of, place_of_error
from tfwrap.workflows.rehearsal.plans import Plan, UnreadablePlan
from tfwrap.workflows.rehearsal.script import Script
from tfwrap.workflows.rehearsal.stage import Stage
from tfwrap.workflows.rehearsal.workshop import Completed, Workshop, remove_folder

Overlay = Mapping[str, bytes]  # what some of the user's files would hold, by absolute path
# A log would hold secrets. With TF_WORKSPACE, some backends create a workspace that is missing.
_NOT_INHERITED = ("TF_CLI_ARGS", "TF_LOG", "TF_TEMP_LOG_PATH", "TF_DATA_DIR", "TF_WORKSPACE", "TF_PLUGIN_CACHE_")
_EARLY_VARIABLES_FROM = {OPENTOFU: (1, 8), TERRAFORM: (1, 15)}
_LONGEST_SOCKET_FOLDER = 86  # a provider adds 17 bytes, and a socket's path has at most 103
_CACHE_TROUBLE = re.compile(rb"checksums|text file busy")


class Program(NamedTuple):
    tool: Tool
    version: Version
    path: str


class Side:
    """Constructing one may raise OSError."""

    validates_while_planning = True

    def __init__(self, workshop: Workshop, script: Script, program: Program, overlay: Overlay) -> None:
        self.workshop = workshop
        self.script = script
        self.program = program
        self.stage = Stage(workshop.new_folder(), script.left_out)
        self.private = workshop.new_folder()  # for files that are no part of the project
        self.stage.copy(script.copied)
        for path, data in overlay.items():
            self.stage.write(path, data)
        self.root_folder = self.stage.path(script.root.directory)
        self.working_folder = self.root_folder  # where the binary runs
        self.workspace = script.workspace
        self.environ = {name: value for name, value in script.environ.items() if not name.startswith(_NOT_INHERITED)}
        self.environ |= {
            "TF_INPUT": "0",
            "TF_IN_AUTOMATION": "1",
            "CHECKPOINT_DISABLE": "1",
            "GIT_OPTIONAL_LOCKS": "0",  # .git is the real one, and `git status` would write to it
            "PWD": self.root_folder,
        }
        if len(os.fsencode(self.private)) <= _LONGEST_SOCKET_FOLDER:
            self.environ["TMPDIR"] = self.private  # a program that is killed leaves its sockets and downloads there
        self.modules_to_reuse = ""
        if os.path.basename(script.data_folder) == DATA_FOLDER:  # the manifest has that name in its paths
            self.modules_to_reuse = os.path.join(script.data_folder, "modules")

    def remove(self) -> None:
        remove_folder(self.stage.top)
        remove_folder(self.private)

    def follow(self, leader: "Side") -> None:
        """Use the very modules and providers that another side has installed."""
        self.modules_to_reuse = os.path.join(leader.working_folder, DATA_FOLDER, "modules")
        lock = providers.read_provider_lock(leader.working_folder)
        if leader.program.tool != self.program.tool:
            lock = providers.for_other_tool(lock, leader.program.tool, self.program.tool)
        if lock:
            providers.write_provider_lock(self.root_folder, lock)

    def init(self, *, backend: bool) -> Failure | None:
        return self.init_failure(self.run_init(backend=backend), backend=backend)

    def init_failure(self, completed: Completed, *, backend: bool) -> Failure | None:
        if completed.status != 0:
            return self.failure(Step.INIT, completed)
        if backend and selected_workspace(self.working_folder) != self.workspace:
            return Failure(Step.INIT, f"the backend has no workspace named {self.workspace}")
        return None

    def run_init(self, *, backend: bool) -> Completed:
        flags = harmless_flags(self.script.init)
        args = ["init", "-input=false", "-no-color", *flags.args]
        if not backend:
            self._forget_state()
            args = [arg for arg in args if not arg.startswith("-backend")] + ["-backend=false"]
        elif self.script.backend_settings:
            args.append(f"-backend-config={self._write_backend_settings()}")
        environ = self._with_early_variables("init", dict(flags.environ))
        cache = self.workshop.providers
        installed = [os.path.join(self.script.data_folder, "providers")]
        installed += filter(os.path.isabs, [self.script.environ.get("TF_PLUGIN_CACHE_DIR", "")])
        completed = cache.run_init(self.root_folder, installed, lambda: self.start_init(args, environ | cache.environ))
        if completed.status != 0 and _CACHE_TROUBLE.search(completed.errors):
            # Another root's package need not be the one that this root's lock describes.
            return self.start_init(args, environ | {"TF_PLUGIN_CACHE_DIR": self.workshop.new_folder()})
        return completed

    def start_init(self, args: Sequence[str], environ: Mapping[str, str]) -> Completed:
        prepare_data_folder(self.working_folder, self.workspace, self.modules_to_reuse)
        return self.run(args, environ)

    def _with_early_variables(self, command: str, environ: dict[str, str]) -> dict[str, str]:
        """The plan's variables, where a backend, a module's source or encryption may use them before the plan."""
        words = [f"-{flag.name}={flag.value}" for flag in self.script.plan.flags if flag.name in ("var", "var-file")]
        if not words or self.program.version.line < _EARLY_VARIABLES_FROM[self.program.tool]:
            return environ
        name = f"TF_CLI_ARGS_{command}"
        return environ | {name: f"{shlex.join(words)} {environ.get(name, '')}"}

    def _write_backend_settings(self) -> str:
        path = os.path.join(self.private, "backend.json")
        with open(path, "w", encoding="utf-8") as file:
            json.dump(self.script.backend_settings, file)
        return path

    def validate(self) -> Failure | None:
        args = ["validate", "-no-color"]
        if self.program.version.line < (0, 12):
            args.append("-check-variables=false")
        completed = self.run_binary(args, self._with_early_variables("validate", {}))
        if completed.status != 0:
            return self.failure(Step.VALIDATE, completed)
        return None

    @property
    def has_modules(self) -> bool:
        return os.path.isdir(os.path.join(self.working_folder, DATA_FOLDER, "modules"))

    def load(self) -> str:
        """A `validate` that finds no providers, and so ends once the modules are loaded. Gives any error's place."""
        data = os.path.join(self.private, "modules-only")
        os.makedirs(data, exist_ok=True)
        with suppress(FileExistsError):
            modules = os.path.join(self.working_folder, DATA_FOLDER, "modules")
            os.symlink(modules, os.path.join(data, "modules"), target_is_directory=True)
        environ = self._with_early_variables("validate", {"TF_DATA_DIR": data})
        return place_of_error(self.run_binary(["validate", "-no-color"], environ))

    @property
    def plan_path(self) -> str:
        return os.path.join(self.private, "plan")

    def plan(self) -> Plan | Failure:
        flags = harmless_flags(self.script.plan)
        args = ["plan", *flags.args, "-input=false", "-no-color", "-lock=false", f"-out={self.plan_path}"]
        try:
            planned = self.run(args, dict(flags.environ))
            if planned.status != 0:
                return self.failure(Step.PLAN, planned)
            return self._show()
        finally:
            if os.path.exists(self.plan_path):
                os.unlink(self.plan_path)

    def _show(self) -> Plan | Failure:
        environ = self._with_early_variables("show", {}) if self.program.tool == OPENTOFU else {}
        shown = self.run_binary(["show", "-json", self.plan_path], environ)
        if shown.status != 0:
            return self.failure(Step.SHOW, shown._replace(output=b""))
        try:
            return Plan(self.stage.unstaged(shown.output.decode(errors="replace")))
        except UnreadablePlan:
            return Failure(Step.SHOW, "it printed no plan in a format that tfwrap knows")

    def run(self, args: Sequence[str], environ: Mapping[str, str]) -> Completed:
        """A command as the user would run it."""
        return self.run_binary(args, environ)

    def run_binary(self, args: Sequence[str], environ: Mapping[str, str]) -> Completed:
        start = self.working_folder
        if self.script.reads_cwd and not self.script.units and self.program.version.line >= (0, 14):
            start = self.script.root.directory  # `path.cwd` is the folder before -chdir
            args = [f"-chdir={self.working_folder}", *args]
        return self.execute([self.program.path, *args], start, {**self.environ, **environ, "PWD": start})

    def execute(self, command: Sequence[str], directory: str, environ: Mapping[str, str]) -> Completed:
        try:
            return self.workshop.run(command, directory, environ, self.script.seconds)
        except OSError as error:
            name = os.path.basename(command[0])
            return Completed(126, b"", f"Error: cannot start {name} ({error.strerror})".encode())

    def failure(self, step: Step, completed: Completed) -> Failure:
        return failure_of(step, completed, self.script.secrets, self.stage.unstaged)

    def _forget_state(self) -> None:
        """Even `init -backend=false` reads a local state, and the backend that a failed `init` has recorded."""
        data = os.path.join(self.working_folder, DATA_FOLDER)
        paths = [os.path.join(folder, "terraform.tfstate") for folder in (data, self.working_folder, self.root_folder)]
        for path in (*paths, os.path.join(data, "environment")):
            if os.path.lexists(path):
                os.unlink(path)
