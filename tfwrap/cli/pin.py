import os
from typing import Annotated

import typer

from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import replace_file
from tfwrap.base.world import World
from tfwrap.cli.common import ToolOption, new_session, remark, root_here, say, spec_from
from tfwrap.facts.pins import Pin, pins
from tfwrap.project.choosing import choose_release
from tfwrap.versions.pin_edits import with_value


def command(
    version: Annotated[str | None, typer.Argument(metavar="[V]", help="Default: the release in use.")] = None,
    tool: ToolOption = None,
) -> None:
    """It changes the pin file in this directory, keeping its other lines, or writes a new one."""
    session = new_session()
    world = session.world
    root = root_here(session, tool)
    spec = spec_from(version or str(choose_release(session, root).version))
    value = str(spec.exact or spec.text)
    path = os.path.join(root.directory, root.tool.pin_file)
    try:
        found = list(pins(world, root.tool, root.directory))
    except TfwrapError:
        found = []  # an unreadable pin is a good reason to write a new one
    here = _editable_in(root.directory, found)
    # Other tools read those files too, and only an exact release means the same to all of them.
    if here and (here.path == path or spec.exact):
        replace_file(here.path, with_value(world, root, here, value))
        path = here.path
    else:
        _write_own_file(world, path, value)
    say(f"pinned {root.tool.title} {value} in {world.shown(path)}")
    if found and not found[0].path:
        remark(f"{found[0].source} is set, and wins over that file")


def _editable_in(directory: str, found: list[Pin]) -> Pin | None:
    """The file that wins, if it is this directory's own."""
    for pin in found:
        if pin.path:
            is_here = os.path.dirname(pin.path) == directory
            return pin if is_here and not pin.changed_with else None
    return None


def _write_own_file(world: World, path: str, value: str) -> None:
    old_lines = (world.read(path) or b"").splitlines()
    comments = [line for line in old_lines if line.lstrip().startswith(b"#")]
    replace_file(path, b"\n".join([*comments, value.encode(), b""]))
