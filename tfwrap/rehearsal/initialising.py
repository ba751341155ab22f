"""Running `init` in a copy, with the modules and providers that are already to be had."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from functools import partial

from tfwrap.base.world import World
from tfwrap.binaries.modules.fetching import Getter
from tfwrap.binaries.modules.placing import ModuleSite
from tfwrap.binaries.running import Completed
from tfwrap.facts.backends.record import record_path
from tfwrap.facts.rehearsal_flags import harmless_flags
from tfwrap.facts.terragrunt_unit import CACHE_FOLDER
from tfwrap.objects.provider_lock import PROVIDER_LOCK, ProviderLock, read_provider_lock
from tfwrap.rehearsal import data_folder
from tfwrap.rehearsal.checked_packages import put_back
from tfwrap.rehearsal.data_folder import DATA_FOLDER, LOCAL_STATES, Seeds
from tfwrap.rehearsal.failures import Failure, Phase
from tfwrap.rehearsal.installed import Installed, entry_without_checksums, lock_for
from tfwrap.rehearsal.locked_modules import hold_copy_to_lock
from tfwrap.rehearsal.private_copy import remove
from tfwrap.rehearsal.run_settings import RootKind
from tfwrap.rehearsal.runner import Runner
from tfwrap.rehearsal.terragrunt_protocol import OWN_INIT, BinaryCall

_CACHE_TROUBLE = re.compile(rb"checksums|text file busy")


def init(runner: Runner, baseline: Installed | None, *, backend: bool) -> Failure | None:
    """Install the very modules and providers of `baseline`, bar those that the variant changes."""
    return init_failure(runner, run_init(runner, baseline, backend=backend), backend=backend)


def init_failure(runner: Runner, completed: Completed, *, backend: bool) -> Failure | None:
    if completed.status != 0:
        return runner.failure(Phase.INIT, completed)
    wanted = runner.forced_workspace or runner.site.workspace
    if backend and runner.workspace != wanted:
        return Failure(Phase.INIT, f"the backend has no workspace named {wanted}")
    return None


def run_init(runner: Runner, baseline: Installed | None, *, backend: bool) -> Completed:
    flags = harmless_flags(runner.settings.init(runner.site.workspace))
    args = ["init", "-input=false", "-no-color", *flags.args]
    storage = runner.settings.storage
    if not backend:
        args = [arg for arg in args if not arg.startswith("-backend")] + ["-backend=false"]
        remove(record_path(runner.data))
        remove(os.path.join(runner.data, "environment"))
    elif runner.site.backend_settings:
        args.append(f"-backend-config={_write_backend_settings(runner)}")
    # Even -backend=false reads a local state. Beside a remote backend, `init` would lock that to move it there.
    if not backend or (storage and storage.name != "local"):
        for name in LOCAL_STATES:
            runner.copy.write(os.path.join(runner.site.folder, name), None)
            remove(os.path.join(runner.working_folder, name))
    modules = baseline.modules if baseline else os.path.join(runner.site.users_data, "modules")
    users_name = runner.settings.world.env("TF_DATA_DIR") or DATA_FOLDER
    seeds = Seeds(runner.site.workspace, "" if runner.variant.own_modules else modules, data_name=users_name)
    return _init_with_providers(runner, args, runner.with_early_variables("init", dict(flags.environ)), seeds, baseline)


def _init_with_providers(
    runner: Runner, args: Sequence[str], environ: dict[str, str], seeds: Seeds, baseline: Installed | None
) -> Completed:
    cache = runner.site.pool.providers
    folder = runner.copy.path(runner.site.folder)

    def start(lock: bytes, packages: dict[str, str]) -> tuple[Completed, ProviderLock]:
        completed = _init_on_lock(runner, args, environ | cache.environ, seeds._replace(providers=packages), lock)
        if completed.status != 0 and _CACHE_TROUBLE.search(completed.errors):
            # Another root's package need not be the one that this root's lock describes.
            remove(os.path.join(runner.data, "providers"))
            own_cache = {"TF_PLUGIN_CACHE_DIR": runner.site.pool.new_folder()}
            completed = _start_init(runner, args, environ | own_cache, seeds)
        return completed, runner.lock

    lock = lock_for(runner.variant, read_provider_lock(World({}, folder), folder), baseline)
    users_cache = runner.settings.world.env("TF_PLUGIN_CACHE_DIR")
    installed = [os.path.join(runner.site.users_data, "providers"), *filter(os.path.isabs, [users_cache])]
    return cache.run_init(lock, installed, start)


def _init_on_lock(
    runner: Runner, args: Sequence[str], environ: Mapping[str, str], seeds: Seeds, lock: bytes
) -> Completed:
    """Run `init`, sparing it the packages that were checked before. Terragrunt's hooks may need the real ones."""
    checked = runner.site.pool.checked_packages
    lock_path = os.path.join(runner.site.folder, PROVIDER_LOCK)
    stand_ins: dict[str, str] = {}
    if runner.terragrunt is None:
        lock, stand_ins = checked.with_stand_ins(ProviderLock(lock), seeds.providers)
        remove(os.path.join(runner.data, "providers"))  # as an earlier try may have left it
    runner.copy.write(lock_path, lock or None)
    completed = _start_init(runner, args, environ, seeds._replace(providers=seeds.providers | stand_ins))
    if stand_ins:
        packages = {path: seeds.providers[path] for path in stand_ins}
        runner.copy.write(lock_path, put_back(runner.lock, packages, runner.data))
    if completed.status == 0:
        checked.note(runner.lock, runner.data)
    return completed


def _start_init(runner: Runner, args: Sequence[str], environ: Mapping[str, str], seeds: Seeds) -> Completed:
    if runner.terragrunt is None:
        data_folder.plant(seeds, runner.data, runner.data_name)
        return _place_locked_modules(runner) or runner.run(args, environ)
    orders = runner.terragrunt.orders._replace(
        modules=seeds.modules, providers=seeds.providers, data_name=seeds.data_name
    )
    runner.terragrunt.orders = orders
    completed = runner.run([*args, OWN_INIT], environ)
    if not os.path.exists(orders.call_path):
        if completed.status == 0:
            return Completed(1, b"", b"Error: Terragrunt did not run the binary for this unit")
        return completed
    with open(orders.call_path, encoding="utf-8") as file:
        call = BinaryCall(**json.load(file))
    # Only `plan` needs Terragrunt again. The other commands are much quicker without it.
    runner.working_folder, runner.forced_workspace, runner.environ, runner.unit_variable_flags = call
    return completed


def _place_locked_modules(runner: Runner) -> Completed | None:
    """Hold the copy to its module lock, as the shim does. A failure is given as that of `init`."""
    run = partial(runner.site.pool.programs.run, seconds=runner.settings.seconds)
    getter = Getter(runner.program.path, runner.working_folder, runner.environ, run)
    invocation = runner.settings.plan(runner.site.workspace)
    site = ModuleSite(runner.program.tool, runner.working_folder, runner.data_name, invocation)
    error = hold_copy_to_lock(getter, site, runner.working_folder)
    return Completed(1, b"", error.encode()) if error else None


def _write_backend_settings(runner: Runner) -> str:
    path = os.path.join(runner.private, "backend.json")
    with open(path, "w", encoding="utf-8") as file:
        json.dump(runner.site.backend_settings, file)
    return path


def keep_installed(runner: Runner) -> Installed:
    """Keep what `init` installed, for the other side and for the rules.

    The binary has just checked each provider against the lock, and would read all their bytes to do so again
    for each command. So the copy's lock loses its checksums here.
    """
    working_folder, data = map(runner.copy.with_real_paths, (runner.working_folder, runner.data))
    top = runner.site.pool.new_folder()
    lock = runner.lock
    folder = runner.site.folder
    installed = Installed(top, runner.program.tool, folder, working_folder, data, lock)
    if runner.settings.kind is RootKind.STACK:
        installed.keep(runner.copy, folder)
    else:
        installed.keep(runner.copy, os.path.join(installed.data_folder, "modules"))
        data_folder.rename_in_manifest(installed.modules, runner.data, installed.data_folder)
    if runner.settings.kind is RootKind.UNIT and installed.working_folder != folder:
        remove(installed.path(installed.data_folder))
        installed.keep(runner.copy, os.path.join(folder, CACHE_FOLDER))
    if lock.entries and runner.terragrunt is None:
        bare = {source: entry_without_checksums(source, entry.version) for source, entry in lock.entries.items()}
        runner.copy.write(os.path.join(folder, PROVIDER_LOCK), lock.replacing(bare))
    return installed
