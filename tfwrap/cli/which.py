import typer

from tfwrap.cli.common import JsonOption, ToolOption, print_json, project_here, say
from tfwrap.workflows.resolve import choose


def command(context: typer.Context, tool: ToolOption = None, as_json: JsonOption = False) -> None:
    """For any command, or for the one after `--`. Nothing is downloaded or remembered."""
    project = project_here(tool, context.obj)
    choice = choose(project)
    binary = choice.binary or project.machine.find(choice.version)
    if as_json:
        found = {"path": binary and binary.path, "installed_by": binary and binary.origin}
        chosen = {"tool": project.tool.name, "version": str(choice.version), "source": choice.source}
        print_json(chosen | found | {"reasons": choice.reasons})
        return
    say(f"{project.tool.title} {choice.version}")
    say(binary.path if binary else "not installed yet")
    for reason in choice.reasons:
        say(f"  - {reason}")
