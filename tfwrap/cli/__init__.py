"""The `tfwrap` command. Only the file of the subcommand that is asked for is imported."""

import gc
import os
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from tfwrap.base.errors import TfwrapError, UsageError
from tfwrap.cli.help import COMMANDS, JOBS, HelpfulCommand, description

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
        one.command(cmd_name, cls=HelpfulCommand, help=description(cmd_name, function.__doc__))(function)
        return typer.main.get_command(one)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for job, commands in JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(15), summary) for name, summary in commands.items()])


app = typer.Typer(cls=_Commands, no_args_is_help=True, **_PLAIN)


@app.callback(invoke_without_command=True)
def _top(version: Annotated[bool, typer.Option("--version", help="Show tfwrap's own version.")] = False) -> None:
    """A drop-in terraform and tofu that runs the release which your project pins, and tries each upgrade first."""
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
