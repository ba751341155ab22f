import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

import typer

from tfwrap.assessment.verdicts import Verdict
from tfwrap.cli import common
from tfwrap.facts.rehearsal_flags import check_flags
from tfwrap.project.roots import entered
from tfwrap.project.session import Session
from tfwrap.report.assessments import Style
from tfwrap.report.rehearse import headline, render_markdown, render_text
from tfwrap.report.rehearse_github import render_annotations
from tfwrap.report.rehearse_json import render_json
from tfwrap.workflows.rehearse.changes import changed_roots
from tfwrap.workflows.rehearse.git import read_revision
from tfwrap.workflows.rehearse.results import Review, ReviewRequest

_FORMATS = {"text": render_text, "markdown": render_markdown, "json": render_json, "github": render_annotations}
_STATUSES = {Verdict.AGREES: 0, Verdict.DIFFERS: 1, Verdict.CANNOT_TELL: 3}


def command(
    context: typer.Context,
    directories: common.DirectoriesArgument = None,
    base: Annotated[
        str, typer.Option(metavar="REF", help="The branch or commit that the change started from.")
    ] = "HEAD",
    fix: Annotated[
        bool, typer.Option("--fix", help="Make the edits that the new versions need, if the plans then agree.")
    ] = False,
    no_blame: Annotated[
        bool, typer.Option("--no-blame", help="Stop at the verdict, and spend no plan on its cause.")
    ] = False,
    values: common.ValuesOption = False,
    allow_validate: common.AllowValidateOption = False,
    jobs: common.JobsOption = None,
    tool: common.ToolOption = None,
    format_: Annotated[
        Literal["text", "json", "markdown", "github"],
        typer.Option("--format", metavar="FORMAT", help="text, json, markdown or github."),
    ] = "text",
) -> None:
    """It finds each root under DIR whose release, providers or modules have changed, plans it on the old versions and
    on the new, and compares the plans. That runs the project's providers and data sources with your credentials. It
    never applies, and only --fix changes a file. Flags after `--` go to `plan`.

    The status is 0 if nothing moved or all roots agree, 1 if a root differs, and 3 if it cannot tell.
    """
    plan_flags = tuple(context.obj or ())
    check_flags("plan", plan_flags, "after `--`")
    request = ReviewRequest(base, common.named_tool(tool), plan_flags, allow_validate, not no_blame, fix)
    session = common.new_session()
    world = session.world
    review = _reviewed(session, directories or ["."], request, jobs)
    sys.stdout.write(_FORMATS[format_](review, Style(world, common.shows_values(values, format_), fix)))
    if format_ == "github" and (summary := world.env("GITHUB_STEP_SUMMARY")):
        with open(summary, "a", encoding="utf-8") as file:
            file.write(render_markdown(review, Style(world, values, fix)))
    if review.is_interrupted:
        raise KeyboardInterrupt
    raise typer.Exit(_STATUSES[review.verdict])


def _reviewed(session: Session, directories: Sequence[str], request: ReviewRequest, jobs: int | None) -> Review:
    world = session.world
    named = {os.path.realpath(directory): directory for directory in directories}
    revision = read_revision(world, list(named), request.base)
    folders = entered(world, [directory for path, directory in named.items() if not revision.has_deleted(path)])
    changes = changed_roots(session, revision, folders, request.tool, request.plan_flags)
    if not changes:
        return Review(request.base, revision.commit, is_identical=revision.is_identical)
    # Most pull requests move no version, and need none of these imports.
    from tfwrap.assessment.jobs import default_jobs
    from tfwrap.project.rehearser import Rehearser
    from tfwrap.rehearsal.process_pool import ProcessPool
    from tfwrap.report.rehearsal_progress import RehearsalProgress
    from tfwrap.workflows.rehearse.fixing import refresh_module_locks
    from tfwrap.workflows.rehearse.run import Reviewer

    with ProcessPool(jobs or default_jobs()) as pool, RehearsalProgress() as progress:
        downloading = Session(world, pool.interruptible(progress.download))
        rehearser = Rehearser(downloading, pool, request.plan_flags)
        locks = refresh_module_locks(rehearser, changes) if request.fix else []
        if not locks:
            reviewer = Reviewer(rehearser, revision, request, progress)
            review = reviewer.run(
                changes, on_verdict=lambda found: progress.say(f"{headline(found)}; looking for the cause")
            )
    if locks:  # the files have changed, so they are read anew
        review = _reviewed(common.new_session(), directories, request, jobs)
        return replace(review, written=list(dict.fromkeys([*map(world.shown, locks), *review.written])))
    for complaint in dict.fromkeys(each for change in changes for each in downloading.complaints(change.today.root)):
        common.remark(f"warning: {complaint}")
    return review
