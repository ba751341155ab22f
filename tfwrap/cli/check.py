import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import Annotated, Literal

import typer

from tfwrap.base.errors import UsageError
from tfwrap.base.text import printable, wants_colour
from tfwrap.base.tools import BY_NAME
from tfwrap.cli.common import DirectoriesArgument, RecursiveOption, ToolOption, named_tool, new_session, remark
from tfwrap.report import table, text
from tfwrap.workflows.check import check_root
from tfwrap.workflows.findings import RootReport
from tfwrap.workflows.roots import find_roots, has_configuration, spread


def command(
    context: typer.Context,
    directories: DirectoriesArgument = None,
    version: Annotated[
        str | None, typer.Option(metavar="V", help="Default: the release that the shim would take.")
    ] = None,
    tool: ToolOption = None,
    recursive: RecursiveOption = False,
    format_: Annotated[Literal["text", "json", "sarif", "github"], typer.Option("--format")] = "text",
) -> None:
    """It needs no binary and no network. Findings are for every command, or for the one after `--`.

    The status is 1 if there is an error, and 2 on misuse.
    """
    session = new_session()
    roots = find_roots(session, directories or ["."], named_tool(tool), recursive=recursive)
    empty = [root.directory for root in roots if not has_configuration(session, root) and not context.obj]
    if empty or not roots:
        advice = "" if recursive else "; --recursive looks in its subdirectories"
        raise UsageError(
            f"there is no configuration in {session.world.shown(empty[0]) if empty else 'that tree'}{advice}"
        )
    reports = spread(session, partial(check_root, wanted=version, args=context.obj), roots)
    if format_ != "text":
        sys.stdout.write(import_module(f"tfwrap.report.{format_}").render(reports))
    elif recursive and version:
        sys.stdout.write(table.plain([("root", "release now", "verdict", "reason"), *map(_row, reports)]))
    else:
        _print(reports, colour=wants_colour(session.world, 1))
    for report in reports:
        if report.error:
            remark(f"error: {report.directory + ': ' if len(reports) > 1 else ''}{report.error}")
    raise typer.Exit(2 if all(report.misuse for report in reports) else any(report.failed for report in reports))


def _row(report: RootReport) -> tuple[str, ...]:
    worst = [each for each in report.findings if each.severity == ("error" if report.failed else "warning")]
    reason = report.error
    if worst:
        place = f" ({worst[0].location.file}:{worst[0].location.line})" if worst[0].location else ""
        reason = f"{worst[0].rule}{place}: {worst[0].message}" + f", and {len(worst) - 1} more" * (len(worst) > 1)
    return report.directory, report.current or "?", report.verdict, reason


def _print(reports: Sequence[RootReport], *, colour: bool) -> None:
    shown = set()
    for report in (report for report in reports if not report.error):
        # Roots that share a module find the same thing in it.
        fresh = [finding for finding in report.findings if finding not in shown]
        shown.update(fresh)
        sys.stdout.write(text.render(fresh, colour=colour, chosen_by=report.source))
        severities = [finding.severity for finding in report.findings]
        counts = [
            f"{n} {name}{'s' * (n > 1)}" for name in ("error", "warning", "note") if (n := severities.count(name))
        ]
        release = f"{BY_NAME[report.tool].title} {report.version}"
        print(printable(f"{report.directory}: {', '.join(counts) or 'no findings'} on {release}"))
