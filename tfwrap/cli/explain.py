import re
import sys
from collections import deque
from contextlib import suppress
from typing import Annotated

import typer

from tfwrap.base.errors import TfwrapError, UsageError
from tfwrap.base.tools import TOOLS
from tfwrap.base.versions import Version
from tfwrap.cli.common import ToolOption, project_here, spec_from
from tfwrap.report.rules import describe_rule
from tfwrap.rules.rule import Rule
from tfwrap.workflows.explain import MAX_BYTES, recognise
from tfwrap.workflows.project import Project
from tfwrap.workflows.resolve import choose

_CHUNK = 2**16
_MOST = 4


def command(
    version: Annotated[str | None, typer.Option(metavar="V", help="Default: this directory's release.")] = None,
    tool: ToolOption = None,
) -> None:
    """As in `terraform apply 2>&1 | tfwrap explain`. The status is 1 if no known fault matches."""
    if sys.stdin.isatty():
        raise UsageError("pipe the output in, as in `terraform plan 2>&1 | tfwrap explain`")
    tail = deque(iter(lambda: sys.stdin.buffer.read(_CHUNK), b""), MAX_BYTES // _CHUNK)
    output = b"".join(tail).decode(errors="replace")
    project = project_here(tool or ("opentofu" if re.search("OpenTofu|OPENTOFU", output) else None))
    release = spec_from(version).exact if version else _release_here(project)
    known = recognise(output, project.catalogue.rules)
    # Many faults print an everyday error. The release and the configuration say which one this can be.
    matches = [rule for rule in known if not release or rule.affects(project.tool, release)]
    if not matches:
        of = f" of {project.tool.title} {release}" if release else ""
        print(f"tfwrap knows no regression{of} with this symptom. `tfwrap bisect` finds where one came in.")
        if known:
            print(f"Other releases have it from {', '.join(rule.id for rule in known)}; name yours with --version.")
        raise typer.Exit(1)
    matches = [rule for rule in matches if project.engine.hits(rule)] or matches
    if len(matches) > 1:
        print(f"{len(matches)} known faults have this symptom. Run this in the project to narrow them down.\n")
    print("\n".join(describe_rule(rule, *_cure(project, rule, release)) for rule in matches[:_MOST]), end="")
    if matches[_MOST:]:
        print(f"\nand {', '.join(rule.id for rule in matches[_MOST:])}")


def _release_here(project: Project) -> Version | None:
    with suppress(TfwrapError):
        # A release that would only be chosen now is not the one that printed this.
        choice = choose(project, online=False, guess=True)
        if (project.pin and project.pin.spec.exact) or choice.source == "last run":
            return choice.version
    return None


def _cure(project: Project, rule: Rule, release: Version | None) -> list[tuple[str, str]]:
    places = [hit.place for hit in project.engine.hits(rule) if hit.place]
    lines = [("here", place.shown(project.world)) for place in places[:3]]
    for tool in (tool for tool in TOOLS if rule.affected.get(tool.name)):
        known = project.catalogue.releases(tool)[::-1]
        fixes = [
            new
            for old, new in zip(known, known[1:], strict=False)
            if rule.affects(tool, old) and not rule.affects(tool, new)
        ]
        later = [fix for fix in fixes if not release or tool is not project.tool or fix.core > release.core] or fixes
        lines.append(
            ("fixed in", f"{tool.title} {', '.join(map(str, later))}" if later else f"no {tool.title} release")
        )
    return lines
