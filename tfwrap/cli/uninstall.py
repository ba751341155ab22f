from typing import Annotated

import typer

from tfwrap.base.errors import TfwrapError
from tfwrap.cli.common import ToolOption, best_match, project_here, say, spec_from


def command(wanted: Annotated[list[str], typer.Argument(metavar="V...")], tool: ToolOption = None) -> None:
    """A command that is running on one is not disturbed. Other managers' binaries are never removed."""
    project = project_here(tool)
    store, title = project.machine.store, project.tool.title
    versions = []
    for spec in map(spec_from, wanted):
        if (version := best_match(spec, store.versions())) is None:
            other = spec.exact and project.machine.find(spec.exact)
            elsewhere = f"; the one at {other.path} belongs to {other.origin}" if other else ""
            raise TfwrapError(f"{title} {spec.text} is not in tfwrap's store{elsewhere}")
        versions.append(version)
    for version in dict.fromkeys(versions):
        store.remove(version)
        say(f"removed {title} {version}")
