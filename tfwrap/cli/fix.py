import sys
from typing import Annotated

import typer

from tfwrap.cli import common
from tfwrap.report import fixes
from tfwrap.workflows.fix import plan_fixes, write_changes


def command(
    directories: common.DirectoriesArgument = None,
    version: common.VersionOption = None,
    recursive: common.RecursiveOption = False,
    diff: Annotated[bool, typer.Option("--diff", help="Print the changes as a patch, and write nothing.")] = False,
    tool: common.ToolOption = None,
) -> None:
    """It needs no binary and no network, and changes only your own files. `upgrade --fix` also rehearses the result.

    The status is 1 if an error is left, or with --diff, if there is anything to change.
    """
    session = common.new_session()
    world = session.world
    wanted = common.spec_from(version) if version else None
    roots = common.configured_roots(session, directories, tool, recursive=recursive)
    outcome = plan_fixes(session, roots, wanted)
    if diff:
        sys.stdout.buffer.writelines(fixes.diff(world, change) for change in outcome.changes)
        sys.stdout.flush()
        sys.stderr.write(fixes.render(world, outcome, written=False))
    else:
        write_changes(outcome.changes)
        sys.stdout.write(fixes.render(world, outcome, written=True))
    for result in outcome.roots:
        if result.error:
            common.remark(f"error: {world.shown(result.root.directory)}: {result.error}")
    left = any(result.error or result.blockers for result in outcome.roots)
    raise typer.Exit(left or (diff and bool(outcome.changes)))
