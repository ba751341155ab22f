import re
from typing import Annotated

import typer

from tfwrap.assessment.jobs import default_jobs
from tfwrap.base.errors import UsageError
from tfwrap.base.versions import Version
from tfwrap.cli.common import ToolOption, ValuesOption, new_session, remark, root_here, say, shows_values, spec_from
from tfwrap.facts.invocation import Invocation, read_invocation
from tfwrap.facts.rehearsal_flags import check_flags
from tfwrap.project.rehearser import Rehearser
from tfwrap.rehearsal.process_pool import ProcessPool
from tfwrap.report.outline import text_lines
from tfwrap.report.trials import disagreement_items
from tfwrap.versions.subjects import SubjectKind
from tfwrap.workflows.bisect.axis import Axis
from tfwrap.workflows.bisect.failing_command import CommandBisection, refuse_harm
from tfwrap.workflows.bisect.plans import bisect_plans
from tfwrap.workflows.explain.run import diagnose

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
    values: ValuesOption = False,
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
        rehearser = Rehearser(session, pool, _plan_flags(invocation) if compare_plans else ())
        kind = SubjectKind.PROVIDER if provider else SubjectKind.MODULE if module else SubjectKind.RELEASE
        if not compare_plans:
            refuse_harm(invocation)
        axis = Axis(rehearser, root, kind, provider or module or "", works, remark)
        if compare_plans:
            boundary = bisect_plans(axis, works, fails)
        else:
            boundary = CommandBisection(axis, invocation, match).run(works, fails, repeat)

    noun = "release" if axis.varies_release else "version"
    say(f"first bad {noun}: {axis.title} {boundary.first_bad} (last good: {boundary.last_good})")
    for line in text_lines(disagreement_items(boundary.disagreements, shows_values(values, "text")), depth=1):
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
