"""Findings as JSON."""

import json
from collections.abc import Sequence

from tfwrap.workflows.findings import Location, Reported, RootReport


def render(roots: Sequence[RootReport]) -> str:
    document = {
        "findings": [finding_fields(finding) | {"root": root.directory} for root in roots for finding in root.findings],
        "roots": [
            {
                name: getattr(root, name) or None
                for name in ("directory", "tool", "version", "source", "current", "error")
            }
            | {"verdict": root.verdict}
            for root in roots
        ],
    }
    return json.dumps(document, indent=2) + "\n"


def finding_fields(finding: Reported) -> dict[str, object]:
    fields = finding._asdict() | {"related": [_location(place) for place in finding.related]}
    del fields["location"], fields["only_fails"]
    return fields | _location(finding.location)


def _location(place: Location | None) -> dict[str, object]:
    return {name: place and getattr(place, name) for name in ("file", "line", "column", "excerpt", "label")}
