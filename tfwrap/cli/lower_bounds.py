import sys
from functools import partial
from typing import Annotated, Literal

import typer

from tfwrap.assessment.jobs import default_jobs
from tfwrap.base.errors import UsageError
from tfwrap.cli import common
from tfwrap.project.rehearser import Rehearser
from tfwrap.project.roots import find_roots
from tfwrap.project.session import Root, Session
from tfwrap.rehearsal.process_pool import ProcessPool
from tfwrap.report.lower_bounds import render_annotations, render_text
from tfwrap.report.lower_bounds_json import render_json
from tfwrap.report.progress import progress_bar
from tfwrap.workflows.lower_bounds.results import BoundVerdict
from tfwrap.workflows.lower_bounds.run import judge_bounds, modules_under

_FORMATS = {"text": render_text, "json": render_json, "github": render_annotations}
_STATUSES = {BoundVerdict.PROVEN: 0, BoundVerdict.FALSE: 1, BoundVerdict.UNPROVEN: 3}


def command(
    directories: common.DirectoriesArgument = None,
    fix: Annotated[
        bool, typer.Option("--fix", help="Raise each false bound to the oldest version that passes.")
    ] = False,
    recursive: Annotated[bool, typer.Option("--recursive", "-r", help="Every module under each directory.")] = False,
    jobs: common.JobsOption = None,
    tool: common.ToolOption = None,
    format_: Annotated[
        Literal["text", "json", "github"], typer.Option("--format", metavar="FORMAT", help="text, json or github.")
    ] = "text",
) -> None:
    """It runs `validate` in a private copy, so it needs no state and no credentials. Pins and locks have no say.

    The status is 0 if every bound is proven, 1 if one is false, and 3 if one could not be tried.
    """
    with ProcessPool(jobs or default_jobs()) as pool:
        session = common.new_session(pool.interruptible(progress_bar))
        modules = _modules(session, directories or ["."], tool, recursive=recursive)
        report = judge_bounds(Rehearser(session, pool), modules, common.remark, fix=fix)
    for complaint in dict.fromkeys(each for module in modules for each in session.complaints(module)):
        common.remark(f"warning: {complaint}")
    sys.stdout.write(_FORMATS[format_](report, session.world))
    raise typer.Exit(_STATUSES[report.verdict])


def _modules(session: Session, directories: list[str], tool: str | None, *, recursive: bool) -> list[Root]:
    search = partial(modules_under, session)
    modules = find_roots(session, directories, common.named_tool(tool), recursive=recursive, search=search)
    for module in modules:
        if not session.loader.folder(*module).files:
            folder = session.world.shown(module.directory)
            raise UsageError(f"there is no module in {folder}; --recursive looks in its subdirectories")
    return modules
