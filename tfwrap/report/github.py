"""Findings as GitHub Actions annotations."""

import os
from collections.abc import Iterator, Sequence

from tfwrap.base.text import printable
from tfwrap.project.findings import Reported
from tfwrap.report.check import notes
from tfwrap.report.text import free_releases
from tfwrap.workflows.check.run import RootReport

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}


def render(roots: Sequence[RootReport]) -> str:
    """A healthy project gets no annotation, and at most one plain line of notes."""
    lines = [line for root in roots for line in _annotations(root)]
    distinct = dict.fromkeys(lines)  # roots that share a module find the same thing in it
    return "".join(distinct) + notes(roots, beside_evidence=False)


def _annotations(root: RootReport) -> Iterator[str]:
    if root.error:
        yield command("error", {"title": "tfwrap"}, f"{root.directory}: {root.error}")
    for finding in root.findings:
        if not finding.folded:
            yield _annotation(finding)


def _annotation(finding: Reported) -> str:
    properties: dict[str, object] = {}
    if finding.location:
        place = finding.location
        properties = {"file": place.file.replace(os.sep, "/"), "line": place.line, "col": place.column}
    return command(_COMMANDS[finding.severity], properties | {"title": finding.rule}, summary(finding))


def summary(finding: Reported) -> str:
    subject = finding.culprit or finding.release
    parts = [f"{subject}: {finding.message}" if subject else finding.message]
    if finding.location:
        parts.append(finding.location.label)
    parts += [f"{place.file}:{place.line}: {place.label}" for place in finding.related]
    parts += [finding.explanation, free_releases(finding), finding.workaround]
    if finding.fix:
        parts.append(f"`tfwrap fix` has a fix: {finding.fix.title}")
    return "\n".join(printable(part) for part in (*parts, *finding.upstream) if part)


def command(name: str, properties: dict[str, object], message: str) -> str:
    settings = []
    for key, value in properties.items():
        escaped = _escaped(str(value)).replace(":", "%3A").replace(",", "%2C")
        settings.append(f"{key}={escaped}")
    return f"::{name} {','.join(settings)}::{_escaped(message)}\n"


def _escaped(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))
