import re
from typing import Annotated

import typer

from tfwrap.assessment.jobs import default_jobs
from tfwrap.base.errors import UsageError
from tfwrap.base.versions import Version
from tfwrap.cli.common import ToolOption, new_session, remark, root_here, say, spec_from
from tfwrap.facts.invocation import Invocation, read_invocation
from tfwrap.facts.rehearsal_flags import check_flags
from tfwrap.rehearsal.process_pool import ProcessPool
from tfwrap.report.outline import text_lines
from tfwrap.report.trials import disagreement_items
from tfwrap.workflows.bisect import CommandBisection, bisect_plans, refuse_harm
from tfwrap.workflows.bisect_axes import Axis, DependencyAxis, ReleaseAxis
from tfwrap.workflows.explain.run import diagnose
from tfwrap.workflows.rehearsing.rehearser import Rehearser

_USAGE = "give two releases in full and a command, as in `tfwrap bisect --good 1.9.8 --bad 1.10.3 -- plan`"


def command(
    context: typer.Context,
    good: Annotated[str, typer.Option(metavar="V", help="A version on which it works.")],
    bad: Annotated[str, typer.Option(metavar="V", help="A version on which it fails.")],
    provider: Annotated[str | None, typer.Option(metavar="NAME", help="Vary this provider, not the release.")] = None,
    module: Annotated[str | None, typer.Option(metavar="NAME", help="Vary this module, not the release.")] = None,
    compare_plans: Annotated[
        bool, typer.Option("--compare-plans", help="Find the first version whose plan differs from the good one's.")
    ] = False,
    repeat: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Trials for each version. Default: from how often it fails.")
    ] = None,
    match: Annotated[str | None, typer.Option(metavar="REGEX", help="Count only output that has this as bad.")] = None,
    tool: ToolOption = None,
) -> None:
    """The command goes after `--`. Each trial runs `init` and then the command, in a private copy of the project."""
    works, fails = _release(good), _release(bad)
    args = list(context.obj or ())
    if works == fails or not (args or compare_plans):
        raise UsageError(_USAGE)
    if provider and module:
        raise UsageError("give only one of --provider and --module")
    if (provider or module) and (works.pre or fails.pre):
        raise UsageError("a provider or a module is bisected between two versions that are no prereleases")
    if compare_plans and (repeat or match):
        raise UsageError("--repeat and --match are for a command that fails, and not for --compare-plans")
    if compare_plans and "plan" not in args[:3]:
        args.insert(0, "plan")
    try:
        re.compile(match or "")
    except re.error as error:
        raise UsageError(f"--match is not a regular expression: {error}") from None

    with ProcessPool(default_jobs()) as pool:
        session = new_session()
        invocation = read_invocation(args, session.world)
        root = root_here(session, tool, invocation)
        rehearser = Rehearser(session, pool)
        name = provider or module
        axis: Axis = ReleaseAxis(rehearser, root, remark)
        if name:
            axis = DependencyAxis(rehearser, root, name, is_provider=bool(provider))
        if compare_plans:
            boundary = bisect_plans(rehearser, root, axis, works, fails, _plan_flags(invocation), remark)
        else:
            refuse_harm(invocation)
            boundary = CommandBisection(rehearser, root, axis, invocation, match, remark).run(works, fails, repeat)

    noun = "release" if axis.varies_release else "version"
    say(f"first bad {noun}: {axis.title} {boundary.first_bad} (last good: {boundary.last_good})")
    for line in text_lines(disagreement_items(boundary.disagreements), depth=1):
        say(line)
    for cause in diagnose(session, root, boundary.output, boundary.first_bad).causes if axis.varies_release else ():
        if not cause.rule.holds_on(root.tool, boundary.last_good):
            say(f"this looks like {cause.rule.id}: {cause.rule.title}")


def _release(text: str) -> Version:
    version = spec_from(text).exact
    if version is None:
        raise UsageError(_USAGE)
    return version


def _plan_flags(invocation: Invocation) -> list[str]:
    _, *flags = invocation.args_without_chdir
    check_flags("plan", flags, "after `--`")
    return flags
