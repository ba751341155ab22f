import typer

from tfwrap.cli.common import ToolOption, new_session, root_here, say
from tfwrap.workflows.doctor import Health, examine


def command(tool: ToolOption = None) -> None:
    """The status is 1 if there is a problem."""
    session = new_session()
    has_problem = False
    for diagnosis in examine(session, root_here(session, tool)):
        say(f"{diagnosis.health:7}  {diagnosis.subject}: {diagnosis.text}")
        has_problem |= diagnosis.health is Health.PROBLEM
    raise typer.Exit(has_problem)
