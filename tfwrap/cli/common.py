"""What the subcommands share."""

import sys
from typing import Annotated, Literal

import typer

from tfwrap.base import debug
from tfwrap.base.errors import UsageError
from tfwrap.base.text import printable
from tfwrap.base.tools import BY_NAME, Tool
from tfwrap.base.world import World, this_world
from tfwrap.binaries.releases import ProgressDisplay
from tfwrap.facts.invocation import Invocation
from tfwrap.facts.version_spec import VersionSpec, parse_spec
from tfwrap.project.roots import find_roots, has_configuration, tool_for
from tfwrap.project.session import Root, Session
from tfwrap.report.progress import progress_bar

ToolOption = Annotated[
    Literal["terraform", "opentofu", "tofu"] | None,
    typer.Option("--tool", metavar="TOOL", help="terraform or opentofu. By default, the project's own files decide."),
]
VersionOption = Annotated[
    str | None, typer.Option("--version", metavar="V", help="The release. By default, the one that would run here.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Change nothing.")]
RecursiveOption = Annotated[bool, typer.Option("--recursive", "-r", help="Every root module under each directory.")]
JobsOption = Annotated[
    int | None,
    typer.Option(
        "--jobs", "-j", min=1, metavar="N", help="How many roots run at once. By default, what the machine allows."
    ),
]
ALLOW_VALIDATE = "Let `validate`, or plans of an empty state, be enough."
AllowValidateOption = Annotated[bool, typer.Option("--allow-validate", help=ALLOW_VALIDATE)]
SHOW_VALUES = "Show the values that differ, also off a terminal. Sensitive ones never show."
ValuesOption = Annotated[bool, typer.Option("--values", help=SHOW_VALUES)]
DirectoriesArgument = Annotated[list[str] | None, typer.Argument(metavar="[DIR]...", show_default=False)]


def new_session(display: ProgressDisplay = progress_bar) -> Session:
    world = this_world()
    if world.env(debug.VARIABLE):
        debug.send_to(lambda line: remark(f"debug: {line}"))
    return Session(world, display)


def named_tool(name: str | None) -> Tool | None:
    return BY_NAME[name] if name else None


def root_here(session: Session, tool: str | None, invocation: Invocation | None = None) -> Root:
    """The working directory, or the command's. What is wrong with its settings is said."""
    directory = invocation.directory if invocation else session.world.cwd
    root = Root(named_tool(tool) or tool_for(session.world, directory), directory)
    for complaint in session.complaints(root):
        remark(f"warning: {complaint}")
    return root


def configured_roots(
    session: Session, directories: list[str] | None, tool: str | None, *, recursive: bool
) -> list[Root]:
    roots = find_roots(session, directories or ["."], named_tool(tool), recursive=recursive)
    for root in roots:
        if not has_configuration(session, root):
            advice = "" if recursive else "; --recursive looks in its subdirectories"
            raise UsageError(f"there is no configuration in {session.world.shown(root.directory)}{advice}")
    return roots


def shows_values(asked: bool, format_: str) -> bool:
    """A report that is not on a terminal may be pasted into a public place."""
    return asked or (format_ == "text" and sys.stdout.isatty())


def terminal_width() -> int | None:
    """Return the terminal's width, or None for a pipe or a file, where a row must stay on one line for grep."""
    if not sys.stdout.isatty():
        return None
    import shutil

    return shutil.get_terminal_size().columns


def spec_from(text: str) -> VersionSpec:
    if (spec := parse_spec(text.strip())) is None:
        raise UsageError(f"cannot read {text[:60]!r} as a version; write 1.9.8, 1.9, latest or a constraint")
    return spec


def home_of(world: World) -> str:
    if world.writable_home is None:
        raise UsageError("there is no folder to write to; set TFWRAP_HOME")
    return world.writable_home


def say(text: str) -> None:
    print(printable(text))


def remark(text: str) -> None:
    print(f"tfwrap: {printable(text)}", file=sys.stderr)


def print_json(document: object) -> None:
    import json

    print(json.dumps(document, indent=2))
