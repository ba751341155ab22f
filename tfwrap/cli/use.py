from typing import Annotated

import typer

from tfwrap.cli.common import ToolOption, home_of, project_here, remark, say, wish_from
from tfwrap.files import replace_file
from tfwrap.pin.sources import default_path


def command(version: Annotated[str, typer.Argument(metavar="V")], tool: ToolOption = None) -> None:
    """It applies wherever there is no pin and required_version allows it."""
    project = project_here(tool)
    wish = wish_from(version)
    value = str(wish.exact or wish.text)
    replace_file(default_path(home_of(project.world), project.tool), f"{value}\n".encode())
    missing = wish.exact and not project.machine.find(wish.exact)
    say(f"your default is {project.tool.title} {value}" + (", which its first use will download" if missing else ""))
    if project.pin:
        remark(f"in this directory the pin {project.pin} wins over it")
