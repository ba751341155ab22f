import os
from collections.abc import Iterator

import typer

from tfwrap.base.errors import TfwrapError
from tfwrap.base.text import without_credentials
from tfwrap.base.tools import TOOLS
from tfwrap.base.versions import newest_first
from tfwrap.binaries.system import is_ours, on_path
from tfwrap.cli.common import ToolOption, project_here, say
from tfwrap.facts.pins import pins
from tfwrap.workflows.project import Project
from tfwrap.workflows.resolve import choose

Result = tuple[str, str]  # "ok", "note" or "problem", and what was found


def command(tool: ToolOption = None) -> None:
    """The status is 1 if there is a problem."""
    project = project_here(tool)
    problems = 0
    for check in (_shim, _server, _pins, _release, _settings, _binaries):
        try:
            results = list(check(project))
        except TfwrapError as error:
            results = [("problem", str(error))]
        for verdict, text in results:
            say(f"{verdict:7}  {check.__name__[1:]}: {text}")
            problems += verdict == "problem"
    raise typer.Exit(problems > 0)


def _shim(project: Project) -> Iterator[Result]:
    found = list(on_path(project.world, project.tool))
    ours = next(filter(is_ours, found), None)
    if ours is None:
        yield (
            "note",
            f"no tfwrap shim for {project.tool.command} is on PATH; unless you use an alias, run `tfwrap setup`",
        )
    elif ours != found[0]:
        yield "problem", f"{ours} is shadowed by {found[0]}; put {os.path.dirname(ours)} first on PATH"
    else:
        first = (project.world.read(ours) or b"").partition(b"\n")[0]
        if first.startswith(b"#!") and not os.path.exists(first[2:].split()[0]):
            yield "problem", f"{ours} names a Python that is gone; run `tfwrap setup` again"
        else:
            yield "ok", f"{ours} is first on PATH"


def _server(project: Project) -> Iterator[Result]:
    if project.settings.offline:
        yield "note", "tfwrap is set to be offline"
        return
    where = without_credentials(project.settings.mirror or project.tool.index_url)
    try:
        newest = newest_first(project.listed())[0]
    except TfwrapError as error:
        raise TfwrapError(f"{where} is unreachable: {error}") from None
    project.server.release(newest)
    yield "ok", f"{where} offers {newest}, with a trusted signature"


def _pins(project: Project) -> Iterator[Result]:
    found = list(pins(project.world, project.tool, project.directory))
    yield "ok", f"{found[0]} decides" if found else "there is none"
    for other in found[1:]:
        first = found[0]
        agree = first.spec.text == other.spec.text or any(
            one.spec.exact and two.spec.allows(one.spec.exact) for one, two in ((first, other), (other, first))
        )
        if not agree:
            # Overriding a pin from further up, or by a variable, is what those are for.
            beside = first.path and os.path.dirname(first.path) == os.path.dirname(other.path)
            yield "problem" if beside else "note", f"{first} {'conflicts with' if beside else 'overrides'} {other}"


def _release(project: Project) -> Iterator[Result]:
    choice = choose(project, online=False, guess=True)
    yield "ok", f"{project.tool.title} {choice.version}, from {choice.source}"
    if project.lock and project.lock.version != choice.version:
        yield "problem", f"{project.world.shown(project.lock.path)} has {project.lock.version}; run `tfwrap lock`"
    for finding in project.engine.errors(choice.version):
        place = finding.hit.place
        at = f"{place.shown(project.world)}: " if place else ""
        yield "problem", f"{at}{finding.message}; see `tfwrap check`"


def _settings(project: Project) -> Iterator[Result]:
    yield from (("problem", complaint) for complaint in dict.fromkeys(project.complaints))
    if project.settings.checks != "on":
        yield "note", f"checks are set to {project.settings.checks}"
    home = project.world.writable_home
    yield ("ok", f"tfwrap writes to {home}") if home else ("problem", "there is no folder to write to; set TFWRAP_HOME")


def _binaries(project: Project) -> Iterator[Result]:
    sound = 0
    for tool in TOOLS:
        store = Project(project.session, tool, project.directory).machine.store
        for version in newest_first(store.versions()):
            if all(store.inspect(folder, version, thorough=True) for folder in store.folders(version)):
                sound += 1
            else:
                yield (
                    "problem",
                    f"{tool.title} {version} is damaged; run `tfwrap uninstall --tool {tool.name} {version}`",
                )
    yield "ok", f"{sound} in the store match their receipts"
