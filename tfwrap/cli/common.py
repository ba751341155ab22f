"""What the subcommands share."""

import os
import sys
from collections.abc import Sequence
from typing import Annotated, Literal

import typer

from tfwrap.base.errors import UsageError
from tfwrap.base.text import printable
from tfwrap.base.tools import BY_NAME, Tool
from tfwrap.base.versions import Version, newest_first
from tfwrap.base.world import World
from tfwrap.facts.invocation import read_invocation
from tfwrap.facts.version_spec import VersionSpec, parse_spec
from tfwrap.report.progress import progress_bar
from tfwrap.workflows.project import Project
from tfwrap.workflows.roots import tool_for
from tfwrap.workflows.session import Session

ToolOption = Annotated[
    Literal["terraform", "opentofu", "tofu"] | None,
    typer.Option("--tool", help="Default: terraform, unless the project has files or a pin for OpenTofu alone."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Change nothing.")]
RecursiveOption = Annotated[bool, typer.Option("--recursive", "-r", help="Every root module under each directory.")]
DirectoriesArgument = Annotated[list[str] | None, typer.Argument(metavar="[DIR]...", show_default=False)]


def new_session() -> Session:
    return Session(World(dict(os.environ), os.getcwd()), progress_bar)


def named_tool(name: str | None) -> Tool | None:
    return BY_NAME[name] if name else None


def project_here(tool: str | None, args: Sequence[str] | None = None) -> Project:
    session = new_session()
    invocation = None if args is None else read_invocation(args, session.world)
    directory = invocation.directory if invocation else session.world.cwd
    project = Project(session, named_tool(tool) or tool_for(session.world, directory), directory, invocation)
    for complaint in project.complaints:
        remark(f"warning: {complaint}")
    return project


def spec_from(text: str) -> VersionSpec:
    if (spec := parse_spec(text.strip())) is None:
        raise UsageError(f"cannot read {text[:60]!r} as a version; write 1.9.8, 1.9, latest or a constraint")
    return spec


def best_match(spec: VersionSpec, versions: set[Version]) -> Version | None:
    matches = [version for version in newest_first(versions) if spec.allows(version)]
    return matches[-1 if spec.oldest else 0] if matches else None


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
