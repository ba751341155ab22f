"""Stands between Terragrunt and the binary in a rehearsal. A unit's flags and hooks cannot make it change state."""

import json
import os
import shutil
import sys
from typing import NoReturn

from tfwrap.base import stamps
from tfwrap.base.child import run_as_child
from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import is_under, replace_file
from tfwrap.base.tools import BY_NAME, OPENTOFU
from tfwrap.base.world import World, upwards
from tfwrap.binaries.running import run_attended, unattended
from tfwrap.facts.history import project_directory
from tfwrap.facts.invocation import Invocation, read_invocation
from tfwrap.facts.lock import LOCK_FILE
from tfwrap.facts.rehearsal_flags import harmless_flags, variable_flags, without_state_flags
from tfwrap.rehearsal.terragrunt_protocol import EMPTY_STATE_FILE, OWN_INIT, BinaryCall, Orders

_ONLY_READ = (
    *("version", "validate", "get", "graph", "output", "show", "modules", "providers", "providers schema"),
    *("state list", "state show", "state pull", "workspace list", "workspace show"),
)
_CACHE = os.sep + ".terragrunt-cache" + os.sep
# What Terragrunt itself puts in a working folder. The rest is the user's: a local state, or a file that apply made.
_FROM_TERRAGRUNT = (*OPENTOFU.suffixes, ".hcl", ".tfvars", ".tfvars.json")


def main() -> NoReturn:
    _, orders_path, *args = sys.argv
    with open(orders_path, encoding="utf-8") as file:
        orders = Orders(**json.load(file))
    folder = os.getcwd()
    world = World(stamps.environment(), folder)
    invocation = read_invocation([arg for arg in args if arg != OWN_INIT], world)
    environ = unattended(world.environ, ("TF_DATA_DIR", "TF_WORKSPACE"))
    unit, _, _ = folder.removeprefix(orders.copy_top).partition(_CACHE)

    if invocation.subcommand in ("init", "plan") and not invocation.chdir_words:
        if not is_under(folder, orders.copy_top):
            sys.exit("Error: a dependency has an absolute path, which leads out of the rehearsal's copy")
        if invocation.subcommand == "init":
            _prepare_init(orders, world, unit, environ, invocation, is_own=OWN_INIT in args)
        if unit == orders.unit and os.path.exists(EMPTY_STATE_FILE):
            invocation = without_state_flags(invocation)
            _remove_local_states(folder)
        flags = harmless_flags(invocation)
        args = [invocation.subcommand, *flags.args, "-input=false", "-no-color"]
        if invocation.subcommand == "plan":
            args += ["-lock=false", f"-out={orders.plan_path}"]
            args += [f"-{name}" for name in ("detailed-exitcode", "json") if invocation.enabled(name)]
        environ |= dict(flags.environ)
    elif not _only_reads(invocation):
        sys.exit(f"Error: a rehearsal changes nothing, so it does not run `{invocation.subcommand}`")

    binary = _binary_for(orders, unit, world)
    if os.name == "nt":
        sys.exit(run_as_child(binary, args, environ))
    os.execve(binary, [binary, *args], environ)


def _prepare_init(
    orders: Orders, world: World, unit: str, environ: dict[str, str], invocation: Invocation, *, is_own: bool
) -> None:
    from tfwrap.facts.terragrunt_unit import find_unit
    from tfwrap.rehearsal.data_folder import DATA_FOLDER, Seeds, plant, users_workspace

    data = os.path.join(world.cwd, DATA_FOLDER)
    if unit == orders.unit and not is_own:  # Terragrunt's own second `init`, or a dependency in the same downloads
        return
    real = find_unit(world, unit)
    if real and real.working_folder and _CACHE in world.cwd:
        _bring_users_files(real.working_folder, world.cwd, orders.copy_top)
    if not is_own:
        plant(Seeds(users_workspace(world, unit)), data)
        return
    workspace = world.env("TF_WORKSPACE") or orders.workspace
    forced = workspace if workspace != orders.workspace else ""
    plant(Seeds(workspace, orders.modules, orders.providers, orders.data_name), data)
    _place_locked_modules(orders, world, environ)
    with open(orders.call_path, "w", encoding="utf-8") as file:
        json.dump(BinaryCall(world.cwd, forced, environ, variable_flags(invocation))._asdict(), file)


def _remove_local_states(folder: str) -> None:
    """Remove the copy's own, which `init` would offer to move into the empty state."""
    from tfwrap.rehearsal.data_folder import LOCAL_STATES
    from tfwrap.rehearsal.private_copy import remove

    for name in LOCAL_STATES:
        remove(os.path.join(folder, name))


def _place_locked_modules(orders: Orders, world: World, environ: dict[str, str]) -> None:
    lock_folder = project_directory(world.cwd)
    if not os.path.exists(os.path.join(lock_folder, LOCK_FILE)):
        return
    from tfwrap.binaries.modules.fetching import Getter
    from tfwrap.binaries.modules.placing import ModuleSite
    from tfwrap.rehearsal.locked_modules import hold_copy_to_lock

    getter = Getter(orders.binary, world.cwd, environ, run_attended)  # it stays in this call's process group
    if error := hold_copy_to_lock(getter, ModuleSite(BY_NAME[orders.tool], world.cwd), lock_folder):
        sys.exit(error)


def _bring_users_files(source: str, destination: str, copy_top: str) -> None:
    """Copy what the user's own runs left in Terragrunt's cache, which has another path in each checkout."""
    from tfwrap.rehearsal.data_folder import DATA_FOLDER, INSTALLED_BY_INIT
    from tfwrap.rehearsal.private_copy import link_within

    def left_out(folder: str, names: list[str]) -> list[str]:
        here = os.path.join(destination, os.path.relpath(folder, source))
        installed = INSTALLED_BY_INIT if os.path.basename(folder) == DATA_FOLDER else ()
        unwanted = [name for name in names if name in installed or name.endswith(_FROM_TERRAGRUNT)]
        unwanted += [name for name in names if name == ".git" or name.startswith(".terragrunt-")]
        return unwanted + [name for name in names if _is_taken(os.path.join(here, name))]

    shutil.copytree(source, destination, symlinks=True, ignore=left_out, dirs_exist_ok=True)
    for folder, inner, files in os.walk(destination):
        for path in (os.path.join(folder, name) for name in (*inner, *files)):
            if os.path.islink(path) and not is_under(os.path.realpath(path), copy_top):
                target = os.readlink(path)
                os.unlink(path)
                link_within(copy_top, path, target)


def _is_taken(path: str) -> bool:
    return os.path.islink(path) or os.path.isfile(path)


def _binary_for(orders: Orders, unit: str, world: World) -> str:
    """Return the rehearsed binary, or for a dependency that does not move, the release that the shims give it."""
    root = next(filter(os.path.isdir, upwards(unit.partition(os.sep + ".terragrunt-stack")[0])))
    if unit == orders.unit or root in orders.moving_units or is_under(orders.unit, root) and root != unit:
        return orders.binary
    remembered = os.path.join(orders.private, f"binary-{stamps.digest(os.fsencode(root)).hex()}")
    if not os.path.exists(remembered):
        replace_file(remembered, os.fsencode(_own_binary(orders, root, world)), durable=False)
    with open(remembered, "rb") as file:
        return os.fsdecode(file.read())


def _own_binary(orders: Orders, root: str, world: World) -> str:
    from tfwrap.project.choosing import binary_of, choose_release
    from tfwrap.project.session import Root, Session

    session = Session(World(world.environ, root))
    unit = Root(BY_NAME[orders.tool], root)
    try:
        return binary_of(session, unit, choose_release(session, unit)).path
    except TfwrapError:
        return orders.binary


def _only_reads(invocation: Invocation) -> bool:
    if invocation.subcommand == "workspace select":
        return not invocation.enabled("or-create")
    if invocation.subcommand == "fmt":
        return invocation.enabled("check")
    return invocation.subcommand in _ONLY_READ


if __name__ == "__main__":
    main()
