"""The `tfwrap` command. Only the file of the subcommand that is asked for is imported."""

import gc
import os
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from tfwrap.base.errors import TfwrapError, UsageError

COMMANDS = {
    "setup": "Write the terraform and tofu shims.",
    "check": "Report what a release would do to a configuration.",
    "fix": "Rewrite your files so that they run on a release.",
    "which": "Show the release that would run here, and why.",
    "upgrade": "Move the release, providers or modules to the newest that agrees.",
    "rehearse": "Judge the versions that a branch or a bot has moved.",
    "lower-bounds": "Try a module on the oldest versions that it allows.",
    "pin": "Set this project's release.",
    "lock": "Record the release, or the modules, in .tfwrap.lock.",
    "use": "Set your default release.",
    "install": "Download and verify releases.",
    "add": "Take a binary that you trust into the store.",
    "list": "List the releases on this machine, or on the server.",
    "uninstall": "Remove releases from the store.",
    "prune": "Remove the releases that nothing uses, and the caches.",
    "mirror": "Write a static, signed mirror of some releases.",
    "targets": "List the addresses in this project.",
    "rules": "List the rules, or describe one.",
    "explain": "Match the output on stdin to a known fault.",
    "bisect": "Find the first version on which a command fails.",
    "doctor": "Say what is wrong with this set-up.",
}
_TAKE_A_COMMAND = ("check", "bisect", "which", "upgrade", "rehearse")
_PLAIN: dict[str, Any] = {"rich_markup_mode": None, "pretty_exceptions_enable": False}  # rich is slow to import


class _Commands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return [*COMMANDS]  # `list` here may be the submodule

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        function = import_module(f"tfwrap.cli.{cmd_name.replace('-', '_')}").command
        one = typer.Typer(add_completion=False, **_PLAIN)
        one.command(cmd_name, help=f"{COMMANDS[cmd_name]}\n\n{function.__doc__ or ''}")(function)
        return typer.main.get_command(one)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([("terraform, tofu", "Run the guarded binary, as the shims do."), *COMMANDS.items()])


app = typer.Typer(cls=_Commands, no_args_is_help=True, **_PLAIN)


@app.callback(invoke_without_command=True)
def _top(version: Annotated[bool, typer.Option("--version", help="Show tfwrap's own version.")] = False) -> None:
    """A drop-in terraform and tofu that picks, verifies and checks the release before it runs."""
    if version:
        import_module("tfwrap.cli.version").show()
        raise typer.Exit


def run() -> None:
    gc.disable()  # every command is short, and collecting a large tree of blocks is slow
    args = sys.argv[1:]
    passed = None  # the command line for the binary, where a subcommand takes one
    if "--" in args and args[0] in _TAKE_A_COMMAND:
        separator = args.index("--")
        args, passed = args[:separator], args[separator + 1 :]
    try:
        app(args, prog_name="tfwrap", obj=passed)
    except (TfwrapError, OSError) as error:
        from tfwrap.base.text import printable

        message = str(error)
        if isinstance(error, OSError) and error.strerror:
            message = f"{os.fsdecode(error.filename or '.')}: {error.strerror}"
        print(f"tfwrap: error: {printable(message)}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    finally:
        gc.freeze()  # or the interpreter would still collect, as it exits
