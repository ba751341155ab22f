from typing import Annotated

import typer

from tfwrap.base.errors import UsageError
from tfwrap.base.tools import TERRAFORM
from tfwrap.base.versions import parse_version
from tfwrap.binaries.system import identify, is_managers_script, is_shim
from tfwrap.cli.common import ToolOption, named_tool, new_session, say
from tfwrap.facts.managers import is_program
from tfwrap.project.session import Root


def command(
    path: Annotated[str, typer.Argument(metavar="PATH")],
    version: Annotated[str | None, typer.Option(metavar="V", help="Default: what the binary says it is.")] = None,
    tool: ToolOption = None,
) -> None:
    """The file is copied, and no signature is checked."""
    session = new_session()
    world = session.world
    source = world.absolute(path)
    if not is_program(world, source):
        raise UsageError(f"{path} is not an executable file")
    if is_shim(source) and (version is None or is_managers_script(source)):
        raise UsageError(f"{path} is a version manager's shim, or another program; give the binary itself")
    release = parse_version(version or "")
    if version and release is None:
        raise UsageError(f"--version takes a full release number such as 1.9.8, not {version[:60]!r}")
    its_tool, its_release = identify(world, source) or (TERRAFORM, None)
    release = release or its_release
    if release is None:
        raise UsageError(f"`{path} version` names no Terraform or OpenTofu release; say which it is with --version")
    store = session.releases(Root(named_tool(tool) or its_tool, world.cwd)).machine.store
    with open(source, "rb") as file:
        chunks = iter(lambda: file.read(2**20), b"")
        binary = store.install(release, lambda draft: store.write_binary(draft, chunks), replace=True)
    say(f"added {store.tool.title} {release} as {binary.path}")
