"""Findings as GitHub Actions annotations."""

import os
from collections.abc import Sequence

from tfwrap.base.text import printable, series
from tfwrap.workflows.findings import Reported, RootReport

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}


def render(roots: Sequence[RootReport]) -> str:
    lines = [_command("error", {"title": "tfwrap"}, f"{root.directory}: {root.error}") for root in roots if root.error]
    for finding in (finding for root in roots for finding in root.findings):
        place = finding.location
        where = {"file": place.file.replace(os.sep, "/"), "line": place.line, "col": place.column} if place else {}
        lines.append(_command(_COMMANDS[finding.severity], {**where, "title": finding.rule}, summary(finding)))
    return "".join(dict.fromkeys(lines))


def summary(finding: Reported) -> str:
    clean = series(list(finding.clean_releases), "or")
    parts = (
        f"{finding.release}: {finding.message}",
        finding.location and finding.location.label,
        *(f"{place.file}:{place.line}: {place.label}" for place in finding.related),
        finding.explanation,
        clean and f"Clean for this configuration: {clean}.",
        finding.workaround,
        *finding.upstream,
    )
    return "\n".join(printable(part) for part in parts if part)


def _command(name: str, properties: dict[str, object], message: str) -> str:
    settings = (
        f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}" for key, value in properties.items()
    )
    return f"::{name} {','.join(settings)}::{_escaped(message)}\n"


def _escaped(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))
