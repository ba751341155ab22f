import sys
from typing import Annotated, Literal

import typer

from tfwrap.base.errors import UsageError
from tfwrap.cli import common
from tfwrap.report import upgrades
from tfwrap.workflows.roots import find_roots
from tfwrap.workflows.upgrade import Upgrade, groups, upgrade


def command(
    directories: common.DirectoriesArgument = None,
    patch: Annotated[bool, typer.Option("--patch", help="Stay on this minor release.")] = False,
    minor: Annotated[bool, typer.Option("--minor", help="Stay on this major release.")] = False,
    to: Annotated[str | None, typer.Option(metavar="V", help="This release, or the best of these.")] = None,
    dry_run: common.DryRunOption = False,
    recursive: common.RecursiveOption = False,
    tool: common.ToolOption = None,
    format_: Annotated[Literal["text", "json", "markdown"], typer.Option("--format")] = "text",
) -> None:
    """Every root module that shares the pin or the lock is checked. The status is 1 only if something failed."""
    if patch + minor + bool(to) > 1:
        raise UsageError("give only one of --patch, --minor and --to")
    spec = common.spec_from(to) if to else None
    session = common.new_session()
    roots = find_roots(session, directories or ["."], common.named_tool(tool), recursive=recursive)
    results = [
        group if isinstance(group, Upgrade) else upgrade(group, to=spec, keep=2 if patch else minor, dry_run=dry_run)
        for group in groups(session, roots)
    ]
    sys.stdout.write(upgrades.FORMATS[format_](results, dry_run))
    for result in results:
        if result.error:
            common.remark(f"error: {result.error}")
    raise typer.Exit(any(result.error for result in results))
