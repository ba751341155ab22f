import os
import sys
from collections.abc import Sequence
from typing import Annotated, Literal

import typer

from tfwrap.assessment.verdicts import Verdict
from tfwrap.cli import common
from tfwrap.facts.rehearsal_flags import check_flags
from tfwrap.project.roots import entered
from tfwrap.project.session import Session
from tfwrap.report.rehearse import render_markdown, render_text
from tfwrap.report.rehearse_github import render_annotations
from tfwrap.report.rehearse_json import render_json
from tfwrap.workflows.rehearse.git import Revision, read_revision
from tfwrap.workflows.revision.changes import RootChange, changed_roots
from tfwrap.workflows.revision.results import Review

_FORMATS = {"text": render_text, "markdown": render_markdown, "json": render_json, "github": render_annotations}
_STATUSES = {Verdict.AGREES: 0, Verdict.DIFFERS: 1, Verdict.CANNOT_TELL: 3}


def command(
    context: typer.Context,
    directories: common.DirectoriesArgument = None,
    base: Annotated[str, typer.Option(metavar="REF", help="Compare with the merge base of this and HEAD.")] = "HEAD",
    allow_validate: common.AllowValidateOption = False,
    jobs: common.JobsOption = None,
    tool: common.ToolOption = None,
    format_: Annotated[Literal["text", "json", "markdown", "github"], typer.Option("--format")] = "text",
) -> None:
    """It plans each root under DIR whose release, providers or modules have moved, on the old versions and the new.

    That runs the project's providers and data sources. It changes no file. Flags after `--` go to `plan`.
    The status is 0 if nothing moved or all agree, 1 if a root differs, and 3 if it cannot tell.
    """
    plan_flags = tuple(context.obj or ())
    check_flags("plan", plan_flags, "after `--`")
    session = common.new_session()
    world = session.world
    named = {os.path.realpath(directory): directory for directory in directories or ["."]}
    revision = read_revision(world, list(named), base)
    folders = entered(world, [directory for path, directory in named.items() if not revision.has_deleted(path)])
    review = Review(base, revision.commit, is_identical=revision.is_identical)
    changes = changed_roots(session, revision, folders, common.named_tool(tool), plan_flags)
    if changes:
        review = _rehearsed(session, revision, changes, plan_flags, jobs, allow_validate=allow_validate)
    sys.stdout.write(_FORMATS[format_](review, world))
    if format_ == "github" and (summary := world.env("GITHUB_STEP_SUMMARY")):
        with open(summary, "a", encoding="utf-8") as file:
            file.write(render_markdown(review, world))
    raise typer.Exit(_STATUSES[review.verdict])


def _rehearsed(
    session: Session,
    revision: Revision,
    changes: Sequence[RootChange],
    plan_flags: Sequence[str],
    jobs: int | None,
    *,
    allow_validate: bool,
) -> Review:
    """Most pull requests move no version, and need none of these imports."""
    from tfwrap.assessment.jobs import default_jobs
    from tfwrap.rehearsal.process_pool import ProcessPool
    from tfwrap.report.rehearsal_progress import RehearsalProgress
    from tfwrap.workflows.rehearsing.rehearser import Rehearser
    from tfwrap.workflows.revision.run import review

    with ProcessPool(jobs or default_jobs()) as pool, RehearsalProgress() as progress:
        downloading = Session(session.world, pool.interruptible(progress.download))
        rehearser = Rehearser(downloading, pool, progress, allow_validate=allow_validate)
        found = review(rehearser, revision, changes, plan_flags)
    for complaint in dict.fromkeys(each for change in changes for each in downloading.complaints(change.today.root)):
        common.remark(f"warning: {complaint}")
    return found
