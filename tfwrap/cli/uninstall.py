from typing import Annotated

import typer

from tfwrap.cli.common import ToolOption, best_match, project_here, say, wish_from
from tfwrap.errors import TfwrapError


def command(wanted: Annotated[list[str], typer.Argument(metavar="V...")], tool: ToolOption = None) -> None:
    """A command that is running on one is not disturbed. Other managers' binaries are never removed."""
    project = project_here(tool)
    store, title = project.machine.store, project.tool.title
    versions = []
    for wish in map(wish_from, wanted):
        if (version := best_match(wish, store.versions())) is None:
            other = wish.exact and project.machine.find(wish.exact)
            elsewhere = f"; the one at {other.path} belongs to {other.origin}" if other else ""
            raise TfwrapError(f"{title} {wish.text} is not in tfwrap's store{elsewhere}")
        versions.append(version)
    for version in dict.fromkeys(versions):
        store.remove(version)
        say(f"removed {title} {version}")
