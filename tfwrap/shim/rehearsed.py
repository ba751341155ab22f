"""Stands between Terragrunt and the binary in a rehearsal. A unit's flags and hooks cannot make it change state."""

import json
import os
import sys
from typing import NoReturn

from tfwrap.base import stamps
from tfwrap.base.child import run_as_child
from tfwrap.base.world import World
from tfwrap.facts.invocation import Invocation, read_invocation
from tfwrap.facts.rehearsal_flags import harmless_flags
from tfwrap.workflows.rehearsal.data_folder import prepare_data_folder
from tfwrap.workflows.rehearsal.orders import Call, Orders

_ONLY_READ = (
    *("version", "validate", "get", "graph", "output", "show", "modules", "providers", "providers schema"),
    *("state list", "state show", "state pull", "workspace list", "workspace show"),
)
_NOT_PASSED_ON = ("TF_CLI_ARGS", "TF_LOG", "TF_DATA_DIR", "TF_WORKSPACE")


def main() -> NoReturn:
    _, orders_path, *args = sys.argv
    with open(orders_path, encoding="utf-8") as file:
        orders = Orders(**json.load(file))
    folder = os.getcwd()
    invocation = read_invocation(args, World(stamps.environment(), folder))
    environ = {name: value for name, value in stamps.environment().items() if not name.startswith(_NOT_PASSED_ON)}
    other_binary = _binary_of_other_unit(orders, folder)

    if invocation.subcommand in ("init", "plan") and not invocation.chdir_words:
        flags = harmless_flags(invocation)
        args = [invocation.subcommand, *flags.args, "-input=false", "-no-color"]
        if invocation.subcommand == "plan":
            args += ["-lock=false", f"-out={orders.plan_path}"]
        elif other_binary is None:
            _prepare_init(orders, folder, environ)
        environ |= dict(flags.environ)
    elif not _only_reads(invocation):
        sys.exit(f"Error: a rehearsal changes nothing, so it does not run `{invocation.subcommand}`")

    binary = other_binary or orders.binary
    if os.name == "nt":
        sys.exit(run_as_child(binary, args, environ))
    os.execve(binary, [binary, *args], environ)


def _binary_of_other_unit(orders: Orders, folder: str) -> str | None:
    for unit, binary in orders.other_units.items():
        if folder == unit or folder.startswith(os.path.join(unit, ".terragrunt-cache", "")):
            return binary
    return None


def _prepare_init(orders: Orders, folder: str, environ: dict[str, str]) -> None:
    workspace = os.environ.get("TF_WORKSPACE") or orders.workspace
    prepare_data_folder(folder, workspace, orders.modules)
    with open(orders.call_path, "w", encoding="utf-8") as file:
        json.dump(Call(folder, workspace, environ)._asdict(), file)


def _only_reads(invocation: Invocation) -> bool:
    if invocation.subcommand == "workspace select":
        return not invocation.enabled("or-create")
    if invocation.subcommand == "fmt":
        return invocation.enabled("check")
    return invocation.subcommand in _ONLY_READ


if __name__ == "__main__":
    main()
