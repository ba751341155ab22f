import sys
from typing import Annotated

import typer

from tfwrap.base.tools import TOOLS
from tfwrap.base.versions import Version, newest_first
from tfwrap.cli.common import JsonOption, ToolOption, named_tool, new_session, print_json, remark
from tfwrap.report import table
from tfwrap.workflows.roots import tool_for
from tfwrap.workflows.session import Root, Session


def command(
    remote: Annotated[bool, typer.Option("--remote", help="List what the release server offers.")] = False,
    tool: ToolOption = None,
    as_json: JsonOption = False,
) -> None:
    """Each is marked with its known regressions; `tfwrap rules --version V` names them."""
    session = new_session()
    here = session.world.cwd
    tools = list(TOOLS)
    if remote or tool:
        tools = [named_tool(tool) or tool_for(session.world, here)]
    entries = [entry for each in tools for entry in _entries(session, Root(each, here), remote)]
    if as_json:
        print_json([fields for fields, _ in entries])
    elif entries:
        sys.stdout.write(table.plain([row for _, row in entries]))
    else:
        remark("there are no releases on this machine")


def _entries(session: Session, root: Root, remote: bool) -> list[tuple[dict[str, object], list[str]]]:
    releases = session.releases(root)
    binaries = releases.machine.binaries()
    versions: set[Version] = releases.listed() if remote else {*binaries, *releases.machine.store.versions()}
    entries = []
    for version in newest_first(versions):
        rules = [
            rule
            for rule in session.catalogue(root).rules
            if rule.kind != "invalid" and rule.affects(root.tool, version)
        ]
        facts = [rule.id for rule in rules if rule.kind == "release"]
        marks = f"{len(rules)} known regression{'s' * (len(rules) > 1)}" if rules else ""
        marks += f"; any configuration: {', '.join(facts)}" if facts else ""
        binary = binaries.get(version)
        state = binary.origin if binary else "" if remote else "damaged"
        fields: dict[str, object] = {
            "tool": root.tool.name,
            "version": str(version),
            "path": binary and binary.path,
            "installed_by": binary and binary.origin,
            "regressions": [rule.id for rule in rules],
        }
        entries.append((fields, [*([] if remote else [root.tool.name]), str(version), state, marks]))
    return entries
