import re
from typing import Annotated

import typer

from tfwrap.base.errors import UsageError
from tfwrap.cli.common import ToolOption, named_tool, new_session, remark, say, spec_from
from tfwrap.facts.invocation import read_invocation
from tfwrap.workflows.bisect import Bisection, refuse_harm
from tfwrap.workflows.explain import recognise
from tfwrap.workflows.roots import tool_for
from tfwrap.workflows.session import Root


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
    session = new_session()
    invocation = read_invocation(context.obj or [], session.world)
    root = Root(named_tool(tool) or tool_for(session.world, invocation.directory), invocation.directory)
    works, fails = spec_from(good).exact, spec_from(bad).exact
    if not context.obj or not works or not fails or works == fails:
        raise UsageError(
            "give two releases in full and a command, as in `tfwrap bisect --good 1.9.8 --bad 1.10.3 -- plan`"
        )
    refuse_harm(invocation)
    try:
        re.compile(match or "")
    except re.error as error:
        raise UsageError(f"--match is not a regular expression: {error}") from None
    last_good, first_bad, output = Bisection(session, root, invocation, match, remark).run(works, fails, repeat)
    say(f"first bad release: {root.tool.title} {first_bad} (last good: {last_good})")
    for rule in recognise(output, session.catalogue(root).rules):
        if rule.affects(root.tool, first_bad) and not rule.affects(root.tool, last_good):
            say(f"this looks like {rule.id}: {rule.title}")
