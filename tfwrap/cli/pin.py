import os
from typing import Annotated

import typer

from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import replace_file
from tfwrap.cli.common import ToolOption, project_here, remark, say, spec_from
from tfwrap.facts.pins import pins, rewrite
from tfwrap.workflows.resolve import choose


def command(
    version: Annotated[str | None, typer.Argument(metavar="[V]", help="Default: the release in use.")] = None,
    tool: ToolOption = None,
) -> None:
    """It changes the pin file in this directory, keeping its other lines, or writes a new one."""
    project = project_here(tool)
    world = project.world
    spec = spec_from(version or str(choose(project).version))
    value = str(spec.exact or spec.text)
    path = os.path.join(project.directory, project.tool.pin_file)
    try:
        found = list(pins(world, project.tool, project.directory))
    except TfwrapError:
        found = []  # an unreadable pin is a good reason to write a new one
    here = next((pin for pin in found if os.path.dirname(pin.path) == project.directory), None)
    # Other tools read those files too, and only an exact release means the same to all of them.
    if here and (here.path == path or (spec.exact and not here.path.endswith(".hcl"))):
        rewrite(here, value)
        path = here.path
    else:
        comments = [line for line in (world.read(path) or b"").splitlines() if line.lstrip().startswith(b"#")]
        replace_file(path, b"\n".join([*comments, value.encode(), b""]))
    say(f"pinned {project.tool.title} {value} in {world.shown(path)}")
    if found and not found[0].path:
        remark(f"{found[0].source} is set, and wins over that file")
