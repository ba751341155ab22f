import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, Literal

import typer

from tfwrap.base.text import wants_colour
from tfwrap.cli import common
from tfwrap.project.evidence import some_of
from tfwrap.project.roots import find_roots
from tfwrap.report.check import render, render_table
from tfwrap.workflows.check.run import CheckRequest, RootReport, check_roots


def command(
    context: typer.Context,
    directories: common.DirectoriesArgument = None,
    version: common.VersionOption = None,
    tool: common.ToolOption = None,
    recursive: common.RecursiveOption = False,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on a warning, or a root not fully read.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only errors and warnings.")] = False,
    format_: Annotated[
        Literal["text", "json", "sarif", "github"],
        typer.Option("--format", metavar="FORMAT", help="text, json, sarif or github."),
    ] = "text",
) -> None:
    """It needs no binary and no network. Findings are for every command, or for the one after `--`.

    The status is 1 if there is an error, and 2 on misuse.
    """
    session = common.new_session()
    world = session.world
    request = CheckRequest(common.spec_from(version) if version else None, context.obj, with_edits=format_ == "sarif")
    if request.args:  # the command may bring its configuration, by -chdir or in a saved plan
        roots = find_roots(session, directories or ["."], common.named_tool(tool), recursive=recursive)
    else:
        roots = common.configured_roots(session, directories, tool, recursive=recursive)
    scope = [os.path.realpath(directory) for directory in directories or ["."]]
    reports = check_roots(session, roots, request, scope, recursive=recursive)
    if format_ != "text":
        sys.stdout.write(import_module(f"tfwrap.report.{format_}").render(reports))
    elif recursive and version:
        sys.stdout.write(render_table(reports, width=common.terminal_width(), quiet=quiet))
    else:
        sys.stdout.write(render(reports, colour=wants_colour(world, 1), quiet=quiet))
    for report in reports:
        lead = f"{report.directory}: " if len(reports) > 1 else ""
        if report.error:
            common.remark(f"error: {lead}{report.error}")
        elif strict and report.evidence and report.evidence.unread:
            common.remark(f"error: {lead}--strict fails on what was not read: {some_of(report.evidence.unread)}")
    raise typer.Exit(_status(reports, strict=strict))


def _status(reports: Sequence[RootReport], *, strict: bool) -> int:
    if all(report.misuse for report in reports):
        return 2
    if strict:
        return any(report.fails_strictly for report in reports)
    return any(report.failed for report in reports)
