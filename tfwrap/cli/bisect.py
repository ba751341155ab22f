import re
from typing import Annotated

import typer

from tfwrap.base.errors import UsageError
from tfwrap.cli.common import ToolOption, project_here, remark, say, spec_from
from tfwrap.workflows.bisect import Bisection, refuse_harm
from tfwrap.workflows.explain import recognise


def command(
    context: typer.Context,
    good: Annotated[str, typer.Option(metavar="V", help="A release on which it works.")],
    bad: Annotated[str, typer.Option(metavar="V", help="A release on which it fails.")],
    repeat: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Trials for each release. Default: from how often it fails.")
    ] = None,
    match: Annotated[str | None, typer.Option(metavar="REGEX", help="Count only output that has this as bad.")] = None,
    tool: ToolOption = None,
) -> None:
    """The command goes after `--`. Each trial runs `init` and then the command, in a copy of the project."""
    project = project_here(tool, context.obj)
    works, fails = spec_from(good).exact, spec_from(bad).exact
    if not context.obj or not project.invocation or not works or not fails or works == fails:
        raise UsageError(
            "give two releases in full and a command, as in `tfwrap bisect --good 1.9.8 --bad 1.10.3 -- plan`"
        )
    refuse_harm(project.invocation)
    try:
        re.compile(match or "")
    except re.error as error:
        raise UsageError(f"--match is not a regular expression: {error}") from None
    last_good, first_bad, output = Bisection(project, project.invocation, match, remark).run(works, fails, repeat)
    say(f"first bad release: {project.tool.title} {first_bad} (last good: {last_good})")
    for rule in recognise(output, project.catalogue.rules):
        if rule.affects(project.tool, first_bad) and not rule.affects(project.tool, last_good):
            say(f"this looks like {rule.id}: {rule.title}")
