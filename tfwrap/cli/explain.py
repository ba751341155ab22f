import re
import sys
from collections import deque
from typing import Annotated

import typer

from tfwrap.base.errors import UsageError
from tfwrap.base.tools import OPENTOFU
from tfwrap.base.versions import Version
from tfwrap.cli.common import ToolOption, named_tool, new_session, remark, spec_from
from tfwrap.project.roots import tool_for
from tfwrap.project.session import Root, Session
from tfwrap.report.rules import describe_rule
from tfwrap.selection.matching import matching_releases
from tfwrap.workflows.explain.run import MAX_BYTES, Cause, diagnose, established_release

_CHUNK = 2**16
_CAUSES_SHOWN = 4
_PLACES_SHOWN = 3


def command(
    version: Annotated[str | None, typer.Option(metavar="V", help="Default: this directory's release.")] = None,
    tool: ToolOption = None,
) -> None:
    """As in `terraform apply 2>&1 | tfwrap explain`. The status is 1 if no known fault matches."""
    output = _end_of_input()
    session = new_session()
    directory = session.world.cwd
    printed_by = OPENTOFU if re.search("OpenTofu|OPENTOFU", output) else None
    root = Root(named_tool(tool) or printed_by or tool_for(session.world, directory), directory)
    release = _named_release(session, root, version) if version else established_release(session, root)
    causes, on_other_releases = diagnose(session, root, output, release)
    for complaint in session.complaints(root):
        remark(f"warning: {complaint}")
    if not causes:
        of = f" of {root.tool.title} {release}" if release else ""
        print(f"tfwrap knows no regression{of} with this symptom. `tfwrap bisect` finds where one came in.")
        if on_other_releases:
            names = ", ".join(rule.id for rule in on_other_releases)
            print(f"Other releases have it from {names}; name yours with --version.")
        raise typer.Exit(1)
    if len(causes) > 1:
        advice = "" if any(cause.places for cause in causes) else " Run this in the project to narrow them down."
        print(f"{len(causes)} known faults have this symptom.{advice}\n")
    print("\n".join(map(_described, causes[:_CAUSES_SHOWN])), end="")
    if len(causes) > _CAUSES_SHOWN:
        print(f"\nand {', '.join(cause.rule.id for cause in causes[_CAUSES_SHOWN:])}")


def _end_of_input() -> str:
    if sys.stdin.isatty():
        raise UsageError("pipe the output in, as in `terraform plan 2>&1 | tfwrap explain`")
    chunks = iter(lambda: sys.stdin.buffer.read(_CHUNK), b"")
    return b"".join(deque(chunks, MAX_BYTES // _CHUNK)).decode(errors="replace")


def _named_release(session: Session, root: Root, text: str) -> Version:
    spec = spec_from(text)
    if spec.exact:
        return spec.exact
    known = session.catalogue(root).releases(root.tool)
    matches = matching_releases(spec, known, lambda: session.configuration(root).requirements)
    if not matches:
        raise UsageError(f"tfwrap knows no {root.tool.title} release that matches {spec.text}; give a release number")
    return matches[0]


def _described(cause: Cause) -> str:
    lines = [("here", place) for place in cause.places[:_PLACES_SHOWN]]
    for name, releases in cause.cures:
        if releases:
            lines.append(("fixed in", f"{name} {', '.join(map(str, releases))}"))
        else:
            lines.append(("fixed in", f"no {name} release"))
    return describe_rule(cause.rule, *lines)
