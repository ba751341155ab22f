from typing import Annotated

import typer

from tfwrap.base.files import replace_file
from tfwrap.cli.common import ToolOption, home_of, new_session, remark, root_here, say, spec_from
from tfwrap.facts.pins import default_path, winning_pin
from tfwrap.project.choosing import forget_default


def command(version: Annotated[str, typer.Argument(metavar="V")], tool: ToolOption = None) -> None:
    """It applies wherever there is no pin and no lock, and required_version allows it."""
    session = new_session()
    root = root_here(session, tool)
    spec = spec_from(version)
    value = str(spec.exact or spec.text)
    replace_file(default_path(home_of(session.world), root.tool), f"{value}\n".encode())
    forget_default(session, root)
    outcome = f"your default is {root.tool.title} {value}"
    if spec.exact and not session.releases(root).machine.find(spec.exact):
        outcome += ", which its first use will download"
    say(outcome)
    pin = winning_pin(session.world, root.tool, root.directory)
    if pin:
        remark(f"in this directory the pin {pin} wins over it")
