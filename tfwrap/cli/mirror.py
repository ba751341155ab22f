from typing import Annotated

import typer

from tfwrap.binaries.mirror import write_index, write_release
from tfwrap.cli.common import ToolOption, new_session, root_here, say, spec_from
from tfwrap.project.named_releases import release_to_install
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
    session = new_session()
    root = root_here(session, tool)
    folder = session.world.absolute(f"{directory}/{root.tool.command}")
    versions = [release_to_install(session, root, spec_from(text)) for text in wanted]
    for version in versions:
        for name in write_release(session.releases(root).server, version, folder, platform, progress_bar):
            say(f"mirrored {name}")
        write_index(root.tool, folder)
