import sys
from functools import partial
from typing import Annotated, Any, Literal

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


_WHAT, _HOW_FAR, _ROOTS = "What moves (by default, the release)", "How far", "Several roots"
_PROOF, _OUTPUT = "What counts as proof", "Files and output"


def _option(group: str, help_: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help_, metavar=metavar, rich_help_panel=group, show_default=False)


def command(
    context: typer.Context,
    directories: common.DirectoriesArgument = None,
    providers: Annotated[bool, _option(_WHAT, "Every provider.", "--providers")] = False,
    provider: Annotated[list[str] | None, _option(_WHAT, "One provider. It may be repeated.", metavar="NAME")] = None,
    modules: Annotated[bool, _option(_WHAT, "Every module.", "--modules")] = False,
    module: Annotated[
        list[str] | None, _option(_WHAT, "One module, by its call or its source.", metavar="NAME")
    ] = None,
    all_: Annotated[bool, _option(_WHAT, "The release, the providers and the modules.", "--all")] = False,
    switch_to: Annotated[
        Literal["terraform", "opentofu", "tofu"] | None,
        _option(_WHAT, "Change to terraform or opentofu.", "--switch-to", metavar="TOOL"),
    ] = None,
    patch: Annotated[bool, _option(_HOW_FAR, "Stay on this minor version.", "--patch")] = False,
    minor: Annotated[bool, _option(_HOW_FAR, "Stay on this major version.", "--minor")] = False,
    bump: Annotated[bool, _option(_HOW_FAR, "Also go past a range such as ~> 5.0, and rewrite it.", "--bump")] = False,
    to: Annotated[
        str | None, _option(_HOW_FAR, "Go to this version, even past a range or a warning.", metavar="V")
    ] = None,
    force: Annotated[
        bool, _option(_HOW_FAR, "With --to or --switch-to: move even if the plans differ.", "--force")
    ] = False,
    recursive: Annotated[bool, _option(_ROOTS, "Every root under each DIR.", "--recursive", "-r")] = False,
    leave_behind: Annotated[
        bool, _option(_ROOTS, "Move the roots that agree, and pin the others where they are.", "--leave-behind")
    ] = False,
    only: Annotated[bool, _option(_ROOTS, "Give each DIR a pin of its own, and move no other root.", "--only")] = False,
    require_plan: Annotated[bool, _option(_PROOF, "Only compared plans, even with --to.", "--require-plan")] = False,
    allow_validate: Annotated[bool, _option(_PROOF, common.ALLOW_VALIDATE, "--allow-validate")] = False,
    no_rehearse: Annotated[bool, _option(_PROOF, "Make no plan, and trust the rules alone.", "--no-rehearse")] = False,
    fix: Annotated[
        bool, _option(_OUTPUT, "Make the edits that the new versions need, if the plans then agree.", "--fix")
    ] = False,
    dry_run: Annotated[bool, _option(_OUTPUT, "Rehearse, and change no file.", "--dry-run")] = False,
    format_: Annotated[
        Literal["text", "json", "markdown"], _option(_OUTPUT, "text, json or markdown.", "--format", metavar="FORMAT")
    ] = "text",
    values: Annotated[bool, _option(_OUTPUT, common.SHOW_VALUES, "--values")] = False,
    fail_if_held: Annotated[
        bool, _option(_OUTPUT, "End with status 3 if a newer version is held back.", "--fail-if-held")
    ] = False,
    jobs: common.JobsOption = None,
    tool: common.ToolOption = None,
) -> None:
    """It plans each DIR on its current versions and on newer ones, in private copies, and compares the plans. That
    runs the project's providers and data sources with your credentials, even with --dry-run. It never applies.

    The status is 1 if something failed, or if --to or --switch-to was refused. A version that is held back is no
    failure.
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
