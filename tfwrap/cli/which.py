import typer

from tfwrap.cli.common import JsonOption, ToolOption, new_session, print_json, root_here, say
from tfwrap.facts.invocation import read_invocation
from tfwrap.project.shim_release import shim_release
from tfwrap.report.choice import reasons


def command(context: typer.Context, tool: ToolOption = None, as_json: JsonOption = False) -> None:
    """For any command, or for the one after `--`. Nothing is downloaded or remembered."""
    session = new_session()
    invocation = None
    if context.obj is not None:
        invocation = read_invocation(context.obj, session.world)
    root = root_here(session, tool, invocation)
    choice = shim_release(session, root, invocation)
    binary = choice.binary or session.releases(root).machine.find(choice.version)
    if as_json:
        fields = {
            "tool": root.tool.name,
            "version": str(choice.version),
            "source": choice.source,
            "path": binary and binary.path,
            "installed_by": binary and binary.origin,
            "reasons": reasons(choice),
        }
        print_json(fields)
        return
    say(f"{root.tool.title} {choice.version}")
    say(binary.path if binary else "not installed yet")
    for reason in reasons(choice):
        say(f"  - {reason}")
