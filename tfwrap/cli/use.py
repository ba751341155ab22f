from typing import Annotated

import typer

from tfwrap.base.files import replace_file
from tfwrap.cli.common import ToolOption, home_of, project_here, remark, say, spec_from
from tfwrap.facts.pins import default_path


def command(version: Annotated[str, typer.Argument(metavar="V")], tool: ToolOption = None) -> None:
    """It applies wherever there is no pin and required_version allows it."""
    project = project_here(tool)
    spec = spec_from(version)
    value = str(spec.exact or spec.text)
    replace_file(default_path(home_of(project.world), project.tool), f"{value}\n".encode())
    missing = spec.exact and not project.machine.find(spec.exact)
    say(f"your default is {project.tool.title} {value}" + (", which its first use will download" if missing else ""))
    if project.pin:
        remark(f"in this directory the pin {project.pin} wins over it")
