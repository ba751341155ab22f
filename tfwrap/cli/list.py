import sys
from typing import Annotated

import typer

from tfwrap.base.tools import TOOLS
from tfwrap.cli.common import JsonOption, ToolOption, new_session, print_json, remark, root_here, terminal_width
from tfwrap.project.evidence import NEWER_CATALOGUE
from tfwrap.project.session import Root
from tfwrap.report import table
from tfwrap.rules.rule import RuleKind
from tfwrap.workflows.list import Listed, list_releases


def command(
    remote: Annotated[bool, typer.Option("--remote", help="List what the release server offers.")] = False,
    tool: ToolOption = None,
    as_json: JsonOption = False,
) -> None:
    """Each is marked with its known regressions; `tfwrap rules --version V` names them."""
    session = new_session()
    roots = [Root(each, session.world.cwd) for each in TOOLS]
    if remote or tool:
        roots = [root_here(session, tool)]
    releases = [release for root in roots for release in list_releases(session, root, remote=remote)]
    if as_json:
        print_json([_fields(release) for release in releases])
        return
    if not releases:
        remark("the server offers no releases" if remote else "there are no releases on this machine")
        return
    sys.stdout.write(table.plain([_row(release, remote) for release in releases], terminal_width()))
    if remote:
        remark("evidence: rules. No project was read or run; `tfwrap upgrade --dry-run` rehearses this one.")
    if remote and not all(release.evidence.coverage.known or release.version.pre for release in releases):
        remark(NEWER_CATALOGUE)


def _fields(release: Listed) -> dict[str, object]:
    return {
        "tool": release.tool.name,
        "version": str(release.version),
        "path": release.binary and release.binary.path,
        "installed_by": release.binary and release.binary.origin,
        "regressions": [rule.id for rule in release.regressions],
        "evidence": release.evidence.fields(),
    }


def _row(release: Listed, remote: bool) -> list[str]:
    origin = release.binary.origin if release.binary else ""
    if remote:
        return [str(release.version), origin, _marks(release)]
    return [release.tool.name, str(release.version), origin or "damaged", _marks(release)]


def _marks(release: Listed) -> str:
    count = len(release.regressions)
    known = release.evidence.coverage
    marks = []
    if release.version.pre:
        marks.append("a prerelease, not known to the catalogue")
    elif not known.known:
        marks.append(f"not known to the catalogue, which ends at {known.end}")
    if count or known.known:
        marks.append("1 known regression" if count == 1 else f"{count or 'no'} known regressions")
    facts = [rule.id for rule in release.regressions if rule.kind == RuleKind.RELEASE]
    if facts:
        marks.append(f"any configuration: {', '.join(facts)}")
    return "; ".join(marks)
