import sys
from typing import Annotated

import typer

from tfwrap.base.tools import TOOLS
from tfwrap.base.versions import Version, newest_first
from tfwrap.cli.common import JsonOption, ToolOption, named_tool, new_session, print_json, project_here, remark
from tfwrap.report import table
from tfwrap.workflows.project import Project


def command(
    remote: Annotated[bool, typer.Option("--remote", help="List what the release server offers.")] = False,
    tool: ToolOption = None,
    as_json: JsonOption = False,
) -> None:
    """Each is marked with its known regressions; `tfwrap rules --version V` names them."""
    if remote or named_tool(tool):
        projects = [project_here(tool)]
    else:
        session = new_session()
        projects = [Project(session, each, session.world.cwd) for each in TOOLS]
    entries = [entry for project in projects for entry in _entries(project, remote)]
    if as_json:
        print_json([fields for fields, _ in entries])
    elif entries:
        sys.stdout.write(table.plain([row for _, row in entries]))
    else:
        remark("there are no releases on this machine")


def _entries(project: Project, remote: bool) -> list[tuple[dict[str, object], list[str]]]:
    binaries = project.machine.binaries()
    versions: set[Version] = project.listed() if remote else {*binaries, *project.machine.store.versions()}
    entries = []
    for version in newest_first(versions):
        rules = [
            rule for rule in project.catalogue.rules if rule.kind != "invalid" and rule.affects(project.tool, version)
        ]
        facts = [rule.id for rule in rules if rule.kind == "release"]
        marks = f"{len(rules)} known regression{'s' * (len(rules) > 1)}" if rules else ""
        marks += f"; any configuration: {', '.join(facts)}" if facts else ""
        binary = binaries.get(version)
        state = binary.origin if binary else "" if remote else "damaged"
        fields: dict[str, object] = {
            "tool": project.tool.name,
            "version": str(version),
            "path": binary and binary.path,
            "installed_by": binary and binary.origin,
            "regressions": [rule.id for rule in rules],
        }
        entries.append((fields, [*([] if remote else [project.tool.name]), str(version), state, marks]))
    return entries
