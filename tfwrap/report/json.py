"""Findings as JSON."""

import json
from collections.abc import Sequence

from tfwrap.project.findings import Location, Reported
from tfwrap.workflows.check.run import RootReport

_PLACE_FIELDS = ("file", "line", "column", "excerpt", "label")


def render(roots: Sequence[RootReport]) -> str:
    findings, waived = [], []
    for root in roots:
        findings += [_finding(finding, root) for finding in root.findings]
        waived += [_finding(finding, root) | {"waived_by": finding.waived_by} for finding in root.waived]
    document = {"findings": findings, "waived": waived, "roots": [_root(root) for root in roots]}
    return json.dumps(document, indent=2) + "\n"


def _root(root: RootReport) -> dict[str, object]:
    return {
        "directory": root.directory,
        "tool": root.tool,
        "version": root.version or None,
        "source": root.source or None,
        "current": root.current or None,
        "error": root.error or None,
        "verdict": root.readiness,
        "evidence": root.evidence and root.evidence.fields(),
    }


def _finding(finding: Reported, root: RootReport) -> dict[str, object]:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "message": finding.message,
        "release": finding.release,
        **_location(finding.location),
        "related": [_location(place) for place in finding.related],
        "explanation": finding.explanation,
        "workaround": finding.workaround,
        "fix": finding.fix and finding.fix.title,
        "upstream": finding.upstream,
        "clean_releases": finding.clean_releases,
        "dependency": finding.culprit and finding.culprit._asdict(),
        "policy": finding.policy,
        "root": root.directory,
    }


def _location(place: Location | None) -> dict[str, object]:
    if place is None:
        return dict.fromkeys(_PLACE_FIELDS)
    return {name: getattr(place, name) for name in _PLACE_FIELDS}
