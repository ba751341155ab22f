from typing import Annotated

import typer

from tfwrap.binaries.mirror import write_index, write_release
from tfwrap.cli.common import ToolOption, project_here, say
from tfwrap.cli.install import release_for
from tfwrap.report.progress import progress_bar


def command(
    directory: Annotated[str, typer.Argument(metavar="DIR")],
    wanted: Annotated[list[str], typer.Argument(metavar="V...")],
    platform: Annotated[
        list[str] | None,
        typer.Option(metavar="OS_ARCH", help="Repeatable. Default: Linux, macOS and Windows on amd64 and arm64."),
    ] = None,
    tool: ToolOption = None,
) -> None:
    """Serve DIR with any web server, or name it in TFWRAP_MIRROR. Running it again adds to it."""
    project = project_here(tool)
    folder = project.world.absolute(f"{directory}/{project.tool.command}")
    for version in [release_for(project, text) for text in wanted]:
        for name in write_release(project.server, version, folder, platform, progress_bar):
            say(f"mirrored {name}")
        write_index(project.tool, folder)
