from typing import Annotated

import typer

from tfwrap.cli import common
from tfwrap.errors import TfwrapError
from tfwrap.install.store import Binary
from tfwrap.pin.sources import Pin
from tfwrap.project import Project
from tfwrap.resolve import choose, keep
from tfwrap.roots import find_roots
from tfwrap.versions import Version


def command(
    wanted: Annotated[list[str] | None, typer.Argument(metavar="[V]...", help="With --recursive, directories.")] = None,
    recursive: common.RecursiveOption = False,
    tool: common.ToolOption = None,
) -> None:
    """With no version, it installs the release that this project would run on."""
    if wanted and not recursive:
        project = common.project_here(tool)
        for version in [release_for(project, text) for text in wanted]:
            common.say(_outcome(project, _asking(project).obtain(version)))
        return
    session = common.new_session()
    failed = False
    for root in find_roots(session, wanted or ["."], common.named_tool(tool), recursive=recursive):
        lead = f"{session.world.shown(root[1])}: " if recursive else ""
        try:
            project = _asking(Project(session, *root))
            choice = choose(project)
            if choice.notice:
                common.remark(lead + choice.notice)
            common.say(lead + _outcome(project, project.obtain(choice.version, choice.binary)))
            keep(project, choice)
        except TfwrapError as error:
            common.remark(f"error: {lead}{error}")
            failed = True
    raise typer.Exit(failed)


def release_for(project: Project, text: str) -> Version:
    """Only the words that speak of the project are weighed against it."""
    wish = common.wish_from(text)
    if wish.text.lower() in ("latest", "latest-allowed", "min-required"):
        project.pin = Pin(wish, "the command line")
        return choose(_asking(project), afresh=True).version
    if version := wish.exact or common.best_match(wish, project.listed()):
        return version
    raise TfwrapError(f"no {project.tool.title} release matches {text}; see `tfwrap list --remote`")


def _asking(project: Project) -> Project:
    project.settings = project.settings._replace(auto_install=True)
    return project


def _outcome(project: Project, binary: Binary) -> str:
    return f"{project.tool.title} {binary.version} is at {binary.path}"
