from typing import Annotated

import typer

from tfwrap.cli.common import ToolOption, new_session, root_here, say, spec_from
from tfwrap.project.named_releases import release_in_store


def command(wanted: Annotated[list[str], typer.Argument(metavar="V...")], tool: ToolOption = None) -> None:
    """A command that is running on one is not disturbed. Other managers' binaries are never removed."""
    session = new_session()
    root = root_here(session, tool)
    versions = [release_in_store(session, root, spec_from(text)) for text in wanted]
    for version in dict.fromkeys(versions):
        session.releases(root).machine.store.remove(version)
        say(f"removed {root.tool.title} {version}")
