from typing import Annotated

import typer

from tfwrap.base.errors import TfwrapError
from tfwrap.base.versions import Version
from tfwrap.binaries.store import Binary
from tfwrap.cli import common
from tfwrap.facts.pins import Pin
from tfwrap.workflows.project import Project
from tfwrap.workflows.resolve import choose, keep
from tfwrap.workflows.roots import find_roots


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
    spec = common.spec_from(text)
    if spec.text.lower() in ("latest", "latest-allowed", "min-required"):
        project.pin = Pin(spec, "the command line")
        return choose(_asking(project), afresh=True).version
    if version := spec.exact or common.best_match(spec, project.listed()):
        return version
    raise TfwrapError(f"no {project.tool.title} release matches {text}; see `tfwrap list --remote`")


def _asking(project: Project) -> Project:
    project.settings = project.settings._replace(auto_install=True)
    return project


def _outcome(project: Project, binary: Binary) -> str:
    return f"{project.tool.title} {binary.version} is at {binary.path}"
