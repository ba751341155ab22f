"""One variant of one root, in a private copy, and the commands that are run there."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from tfwrap.base.tools import OPENTOFU, TERRAFORM
from tfwrap.base.world import World
from tfwrap.binaries.running import Completed, unattended
from tfwrap.facts.backends.record import record_path
from tfwrap.facts.rehearsal_flags import variable_flags
from tfwrap.facts.terragrunt_unit import CACHE_FOLDER, find_unit
from tfwrap.objects.provider_lock import PROVIDER_LOCK, ProviderLock, read_provider_lock
from tfwrap.rehearsal import data_folder
from tfwrap.rehearsal.data_folder import DATA_FOLDER, DEFAULT_WORKSPACE, INSTALLED_BY_INIT
from tfwrap.rehearsal.failures import Failure, Phase, failure_of
from tfwrap.rehearsal.placeholders import ChangesInPartialCopy
from tfwrap.rehearsal.plans import Counts, Plan
from tfwrap.rehearsal.private_copy import PrivateCopy, remove
from tfwrap.rehearsal.site import COPY_TOP, Generated, Site
from tfwrap.rehearsal.terragrunt import Terragrunt
from tfwrap.rehearsal.terragrunt_protocol import Orders
from tfwrap.rehearsal.variant import Variant

# With TF_WORKSPACE, some backends create a workspace that is missing.
NOT_INHERITED = ("TF_DATA_DIR", "TF_WORKSPACE", "TF_PLUGIN_CACHE_")
_EARLY_VARIABLES_FROM = {OPENTOFU: (1, 8), TERRAFORM: (1, 15)}
_LONGEST_SOCKET_FOLDER = 86  # a provider adds 17 bytes, and a socket's path has at most 103


class Runner:
    def __init__(self, site: Site, variant: Variant, copy: PrivateCopy) -> None:
        self.site = site
        self.settings = site.settings
        self.variant = variant
        self.program = variant.program
        self.copy = copy
        self.private = site.pool.new_folder()  # for files that are no part of the project
        self.working_folder = copy.path(site.folder)  # where the binary runs
        self.forced_workspace = ""  # by a Terragrunt unit's own settings
        self.unit_variable_flags: list[str] = []  # that Terragrunt gave to `init`
        self.environ = unattended(self.settings.world.environ, NOT_INHERITED)
        self.environ |= {"TF_IN_AUTOMATION": "1", "GIT_OPTIONAL_LOCKS": "0"}
        if len(os.fsencode(self.private)) <= _LONGEST_SOCKET_FOLDER:
            self.environ["TMPDIR"] = self.private  # a program that is killed leaves its sockets and downloads there
        self.data_name = DATA_FOLDER
        self.plan_path = os.path.join(self.private, "plan")
        self.terragrunt = self._new_terragrunt() if self.settings.through_terragrunt else None
        if self.terragrunt is None:
            self._use_own_data_folder()

    def _use_own_data_folder(self) -> None:
        """Keep the name that TF_DATA_DIR gives it, which is part of a fetched module's `path.module`."""
        named = self.settings.world.env("TF_DATA_DIR")
        if named:
            self.data_name = self.copy.path(named) if os.path.isabs(named) else named
            self.environ["TF_DATA_DIR"] = self.data_name
        self.copy.open(self.site.users_data)
        for name in INSTALLED_BY_INIT:
            remove(os.path.join(self.data, name))

    def _new_terragrunt(self) -> Terragrunt:
        orders = Orders(
            binary=self.program.path,
            tool=self.program.tool.name,
            copy_top=self.copy.top,
            unit=self.site.folder,
            moving_units=sorted(self.variant.moving_units),
            private=self.private,
            workspace=self.site.workspace,
            modules="",
            providers={},
            data_name=DATA_FOLDER,
            plan_path=self.plan_path,
            call_path=os.path.join(self.private, "call.json"),
        )
        terragrunt = Terragrunt(self._execute, self.copy, self.site.checkout.top, orders, self.environ)
        is_selected = self.site.workspace == data_folder.selected_workspace(self.site.users_data)
        if self.settings.world.env("TF_WORKSPACE") or not is_selected:
            terragrunt.environ["TF_WORKSPACE"] = self.site.workspace  # as a user would choose it for a unit
        if self.has_own_downloads:
            terragrunt.environ["TG_DOWNLOAD_DIR"] = os.path.join(self.working_folder, CACHE_FOLDER, "own")
        return terragrunt

    @property
    def has_own_downloads(self) -> bool:
        world = self.settings.world
        unit = find_unit(world, self.site.folder)
        named = world.env("TG_DOWNLOAD_DIR") or world.env("TERRAGRUNT_DOWNLOAD")
        return bool(unit and (named or unit.setting("download_dir")))

    def finish(self) -> None:
        """Clean up. The binary by itself writes only in the root, but a provider or Terragrunt may write anywhere."""
        has_providers = any(os.path.exists(os.path.join(self.data, name)) for name in ("providers", "plugins"))
        if not self.terragrunt and not has_providers and self.program.version.line >= (0, 13):
            self.copy.only_changed([self.site.folder, self.site.users_data])
        remove(self.private)

    @property
    def data(self) -> str:
        return os.path.normpath(os.path.join(self.working_folder, self.data_name))

    @property
    def workspace(self) -> str:
        """The selected one. `init` selects another if the backend lacks the one that was asked for."""
        return data_folder.selected_workspace(self.data)

    @property
    def lock(self) -> ProviderLock:
        return read_provider_lock(World({}, self.working_folder), self.working_folder)

    def with_early_variables(self, command: str, environ: dict[str, str]) -> dict[str, str]:
        """Add the plan's variables, where a backend, a module's source or encryption may use them before the plan."""
        words = [*self.unit_variable_flags, *variable_flags(self.settings.plan(self.site.workspace))]
        if not words or self.program.version.line < _EARLY_VARIABLES_FROM[self.program.tool]:
            return environ
        name = "TF_CLI_ARGS_" + command.replace(" ", "_")
        return environ | {name: f"{shlex.join(words)} {environ.get(name, '')}"}

    def ask(self, command: str, *flags: str, data: str = "") -> Completed:
        """Run a command that only reads, without Terragrunt. `data` is another data folder for it."""
        environ = {"TF_DATA_DIR": data} if data else {}
        if command == "validate" and data:  # it is short and small, and collecting garbage takes a third of it
            environ["GOGC"] = "off"
        takes_variables = self.program.tool == OPENTOFU or command == "validate"
        if takes_variables:
            environ = self.with_early_variables(command, environ)
        completed = self._run_binary([*command.split(), *flags], environ)
        return completed if completed.status == 0 else self._unless_it_missed_a_file(completed)

    def data_with_only_modules(self, name: str) -> str:
        data = os.path.join(self.private, name)
        os.makedirs(data, exist_ok=True)
        with suppress(FileExistsError):
            os.symlink(os.path.join(self.data, "modules"), os.path.join(data, "modules"), target_is_directory=True)
        return data

    def validate(self, data: str = "") -> Completed:
        old_flags = ["-check-variables=false"] if self.program.version.line < (0, 12) else []
        return self.ask("validate", "-no-color", *old_flags, data=data)

    def validation_failure(self) -> Failure | None:
        completed = self.validate()
        return None if completed.status == 0 else self.failure(Phase.VALIDATE, completed)

    def workspaces(self, data: str = "") -> list[str] | Failure:
        completed = self.ask("workspace list", data=data)
        if completed.status == 0:
            return re.findall(r"^[* ] (\S+)\r?$", re.sub(r"\x1b\[[0-9;]*m", "", completed.text), re.M)
        if re.search(r"(?:workspaces|named states) not supported", completed.text):
            return [DEFAULT_WORKSPACE]
        return self.failure(Phase.INIT, completed)

    def record_failure(self) -> Failure | None:
        """Ask whether the binary would use the backend as the user's own `init` recorded it."""
        data = self.data_with_only_modules("recorded")
        record = self.settings.world.read_if_possible(record_path(self.site.users_data)) or b""
        if self.terragrunt:  # which has given the backend the copy's paths
            top = self.site.checkout.top
            record = record.replace(os.fsencode(f'"{top}/'), os.fsencode(f'"{self.copy.path(top)}/'))
        with open(record_path(data), "wb") as file:
            file.write(record)
        lock = os.path.join(self.working_folder, PROVIDER_LOCK)
        set_aside = os.path.join(self.private, PROVIDER_LOCK)
        with suppress(FileNotFoundError):
            os.rename(lock, set_aside)  # or the binary would demand the providers in it
        listed = self.workspaces(data)
        with suppress(FileNotFoundError):
            os.rename(set_aside, lock)
        return listed if isinstance(listed, Failure) else None

    def state_is_empty(self) -> bool:
        completed = self.ask("state pull")
        return completed.status == 0 and not re.search(rb'"(?:instances|primary|value)"', completed.output)

    def run(self, args: Sequence[str], environ: Mapping[str, str]) -> Completed:
        """Run a command as the user would, which for a unit is through Terragrunt.

        It fails if it used something that the copy leaves out, as the real folder would give another result.
        """
        self.copy.watch()
        if self.terragrunt:
            completed = self.terragrunt.run(["run", "--", *args], self.site.folder, environ)
        else:
            completed = self._run_binary(args, environ)
        return self._unless_it_missed_a_file(completed)

    def _unless_it_missed_a_file(self, completed: Completed) -> Completed:
        missed = self.copy.missed()
        if not missed:
            return completed
        shown = os.path.relpath(missed[0], self.site.folder)
        return Completed(1, b"", os.fsencode(f"Error: it uses {shown}, which the rehearsal's copy leaves out"))

    def doubts_about(self, plan: Plan) -> list[ChangesInPartialCopy]:
        """Where the use of a file cannot be seen, only a plan with no changes shows that none was missed."""
        is_sure = self.copy.can_watch or self.copy.layout.is_whole or plan.counts == Counts()
        return [] if is_sure else [ChangesInPartialCopy()]

    def _run_binary(self, args: Sequence[str], environ: Mapping[str, str]) -> Completed:
        return self._execute([self.program.path, *args], self.working_folder, {**self.environ, **environ})

    def _execute(self, command: Sequence[str], directory: str, environ: Mapping[str, str]) -> Completed:
        try:
            return self.site.pool.programs.run(command, directory, {**environ, "PWD": directory}, self.settings.seconds)
        except OSError as error:
            name = os.path.basename(command[0])
            return Completed(126, b"", f"Error: cannot start {name} ({error.strerror})".encode())

    def failure(self, phase: Phase, completed: Completed) -> Failure:
        return failure_of(phase, completed, self.settings.secrets, self.copy.with_real_paths, self.program.tool)


@contextmanager
def running(site: Site, variant: Variant, generated: Generated, top: str = "") -> Iterator[Runner]:
    """Lend a copy that holds the variant, at `top` or at a new path. It may raise OSError."""
    top = top or site.pool.new_path()
    with site.pool.lend_copy(site.checkout, site.layout(variant), top) as copy:
        for path, content in {**variant.files, **site.settings.stand_ins}.items():
            copy.write(path, content)
        for path, (content, mode) in generated.items():
            copy.write(path, content.replace(COPY_TOP, os.fsencode(top)), mode)
        runner = Runner(site, variant, copy)
        copy.watch()
        yield runner
        runner.finish()
