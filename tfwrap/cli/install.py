from typing import Annotated

import typer

from tfwrap.base.errors import TfwrapError
from tfwrap.base.versions import Version
from tfwrap.binaries.store import Binary
from tfwrap.cli import common
from tfwrap.facts.lock import find_lock
from tfwrap.project import choosing
from tfwrap.project.named_releases import release_to_install
from tfwrap.project.offers import requested_offer
from tfwrap.project.roots import find_roots
from tfwrap.project.session import Root, Session
from tfwrap.report.choice import one_line


def command(
    wanted: Annotated[list[str] | None, typer.Argument(metavar="[V]...", help="With --recursive, directories.")] = None,
    recursive: common.RecursiveOption = False,
    tool: common.ToolOption = None,
) -> None:
    """With no version, it installs the release that this project would run on."""
    session = common.new_session()
    if wanted and not recursive:
        root = common.root_here(session, tool)
        versions = [release_to_install(session, root, common.spec_from(text)) for text in wanted]
        for version in versions:
            common.say(_install(session, root, version))
        return
    failed = False
    for root in find_roots(session, wanted or ["."], common.named_tool(tool), recursive=recursive):
        lead = f"{session.world.shown(root.directory)}: " if recursive else ""
        try:
            _install_own_release(session, root, lead)
        except TfwrapError as error:
            common.remark(f"error: {lead}{error}")
            failed = True
    raise typer.Exit(failed)


def _install_own_release(session: Session, root: Root, lead: str) -> None:
    choice = choosing.choose_release(session, root, None, requested_offer)
    announcement = choosing.announce(session, root, choice)
    if announcement:
        common.remark(lead + one_line(announcement))
    common.say(lead + _install(session, root, choice.version, choice.binary))
    choosing.keep_choice(session, root, choice)


def _install(session: Session, root: Root, version: Version, found: Binary | None = None) -> str:
    lock = find_lock(session.world, root.tool, root.directory)
    binary = session.releases(root).install(version, lock, found)
    return f"{root.tool.title} {binary.version} is at {binary.path}"
