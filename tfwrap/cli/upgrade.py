import sys
from functools import partial
from typing import Annotated, Literal

import typer

from tfwrap.assessment.jobs import default_jobs
from tfwrap.base.errors import UsageError
from tfwrap.base.tools import TOOLS, Tool
from tfwrap.cli import common
from tfwrap.facts.rehearsal_flags import check_flags
from tfwrap.project.rehearser import Rehearser
from tfwrap.project.roots import find_roots, roots_to_run
from tfwrap.project.session import Root
from tfwrap.rehearsal.process_pool import ProcessPool
from tfwrap.report.assessments import Style
from tfwrap.report.rehearsal_progress import RehearsalProgress
from tfwrap.report.upgrades import render_markdown, render_text
from tfwrap.report.upgrades_json import render_json
from tfwrap.workflows.upgrade.request import Reach, UpgradeRequest
from tfwrap.workflows.upgrade.run import Upgrade

_FORMATS = {"text": render_text, "markdown": render_markdown, "json": render_json}
_HELD_BACK = 3


def command(
    context: typer.Context,
    directories: common.DirectoriesArgument = None,
    providers: Annotated[bool, typer.Option("--providers", help="Move the providers, and not the release.")] = False,
    provider: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Move this provider.")] = None,
    modules: Annotated[bool, typer.Option("--modules", help="Move the modules, and not the release.")] = False,
    module: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Move this module call, or source.")] = None,
    all_: Annotated[bool, typer.Option("--all", help="Move the release, the providers and the modules.")] = False,
    patch: Annotated[bool, typer.Option("--patch", help="Stay on this minor version.")] = False,
    minor: Annotated[bool, typer.Option("--minor", help="Stay on this major version.")] = False,
    to: Annotated[str | None, typer.Option(metavar="V", help="This version, or the best of these.")] = None,
    switch_to: Annotated[
        Literal["terraform", "opentofu", "tofu"] | None, typer.Option("--switch-to", help="Move to the other tool.")
    ] = None,
    only: Annotated[bool, typer.Option("--only", help="Give each root a pin of its own, and move no other.")] = False,
    bump: Annotated[bool, typer.Option("--bump", help="Also move a range, which keeps its form.")] = False,
    leave_behind: Annotated[
        bool, typer.Option("--leave-behind", help="Move the roots that agree, and pin the others where they are.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="With --to or --switch-to: move whatever is found.")] = False,
    fix: Annotated[bool, typer.Option("--fix", help="Try the fixes too, and keep them if the plans agree.")] = False,
    no_rehearse: Annotated[bool, typer.Option("--no-rehearse", help="Make no plan; use the rules alone.")] = False,
    require_plan: Annotated[bool, typer.Option("--require-plan", help="Move only if plans were compared.")] = False,
    allow_validate: common.AllowValidateOption = False,
    fail_if_held: Annotated[
        bool, typer.Option("--fail-if-held", help="End with status 3 if a newer version is held back.")
    ] = False,
    dry_run: common.DryRunOption = False,
    recursive: common.RecursiveOption = False,
    values: common.ValuesOption = False,
    jobs: common.JobsOption = None,
    tool: common.ToolOption = None,
    format_: Annotated[Literal["text", "json", "markdown"], typer.Option("--format")] = "text",
) -> None:
    """It plans each root on its current release and on the candidate, in private copies, and compares the plans.

    That runs the project's providers and data sources, even with --dry-run. Flags after `--` go to `plan`.
    The status is 1 if something failed, or if --to or --switch-to was refused.
    """
    request = UpgradeRequest(
        to=None if to is None else common.spec_from(to),
        reach=_reach(patch=patch, minor=minor),
        switch_to=common.named_tool(switch_to),
        only=only,
        bump=bump,
        leave_behind=leave_behind,
        force=force,
        rehearse=not no_rehearse,
        require_plan=require_plan,
        dry_run=dry_run,
        allow_validate=allow_validate,
        fix=fix,
        release=all_ or not (providers or provider or modules or module),
        providers=() if providers or all_ else tuple(provider or ()) or None,
        modules=() if modules or all_ else tuple(module or ()) or None,
    )
    if request.moves_dependencies:
        _refuse_misuse_with_dependencies(request)
    if fix and no_rehearse:
        raise UsageError("--fix keeps its fixes only if the plans agree; to fix with no rehearsal, run `tfwrap fix`")
    if allow_validate and (require_plan or no_rehearse):
        raise UsageError("give only one of --allow-validate, --require-plan and --no-rehearse")
    _refuse_misuse(request, recursive=recursive)
    plan_flags = tuple(context.obj or ())
    check_flags("plan", plan_flags, "after `--`")
    with ProcessPool(jobs or default_jobs()) as pool, RehearsalProgress() as progress:
        session = common.new_session(pool.interruptible(progress.download))
        rehearser = Rehearser(session, pool, plan_flags)
        search = rehearser.roots_under if request.rehearse else partial(roots_to_run, session)
        roots = find_roots(session, directories or ["."], common.named_tool(tool), recursive=recursive, search=search)
        if request.switch_to:
            roots = _roots_to_switch(roots, request.switch_to)
        results = Upgrade(rehearser, request, progress).run(roots)
    for complaint in dict.fromkeys(each for root in roots for each in session.complaints(root)):
        common.remark(f"warning: {complaint}")
    sys.stdout.write(_FORMATS[format_](results, Style(session.world, common.shows_values(values, format_), fix)))
    if results.is_interrupted:
        raise KeyboardInterrupt
    errors = [result.error for result in results.results if result.error]
    for error in dict.fromkeys(errors):
        common.remark(f"error: {error}")
    if errors:
        raise typer.Exit(1)
    if fail_if_held and any(result.held_back for result in results.results):
        common.remark("error: a newer version is held back; the report says why")
        raise typer.Exit(_HELD_BACK)


def _reach(*, patch: bool, minor: bool) -> Reach:
    if patch and minor:
        raise UsageError("give only one of --patch, --minor and --to")
    if patch:
        return Reach.PATCH
    return Reach.MINOR if minor else Reach.ANY


def _refuse_misuse(request: UpgradeRequest, *, recursive: bool) -> None:
    if request.reach is not Reach.ANY and request.to:
        raise UsageError("give only one of --patch, --minor and --to")
    if request.reach is not Reach.ANY and request.switch_to:
        raise UsageError("the two tools number their releases apart; with --switch-to, name a release with --to")
    if request.to and request.to.system:
        raise UsageError("`system` names the binary on PATH, and not a release; give a release number")
    if request.force and not (request.to or request.switch_to):
        raise UsageError("--force needs --to or --switch-to, to say where to move")
    if request.require_plan and not request.rehearse:
        raise UsageError("give only one of --require-plan and --no-rehearse")
    if request.only and recursive:
        raise UsageError("--only takes the roots by name, and not with --recursive")
    if request.leave_behind and (request.force or request.switch_to):
        raise UsageError("--leave-behind parts roots by their rehearsals on one tool; drop --force and --switch-to")


def _refuse_misuse_with_dependencies(request: UpgradeRequest) -> None:
    if request.switch_to or request.only:
        raise UsageError("--switch-to and --only are for the release; move providers and modules by themselves")
    if request.to and request.release:
        raise UsageError("--to needs exactly one thing to move; name it with --provider or --module, or drop --all")
    if request.to and (request.to.oldest or (request.to.exact and request.to.exact.pre)):
        raise UsageError("for a provider or a module, --to takes a version that is no prerelease, or a constraint")


def _roots_to_switch(roots: list[Root], tool: Tool) -> list[Root]:
    remaining = [root for root in roots if root.tool != tool]
    if not remaining:
        (other,) = set(TOOLS) - {tool}
        raise UsageError(f"this already runs on {tool.title}; if it runs on {other.title}, add --tool {other.name}")
    return remaining
