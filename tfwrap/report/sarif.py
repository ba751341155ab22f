"""Findings as SARIF 2.1.0."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import PurePath
from urllib.parse import quote

from tfwrap import __version__
from tfwrap.report.github import summary
from tfwrap.workflows.findings import Location, Reported, RootReport


def render(roots: Sequence[RootReport]) -> str:
    rules = {finding.rule: finding for root in roots for finding in root.findings}
    failures = [{"level": "error", "message": _message(f"{r.directory}: {r.error}")} for r in roots if r.error]
    results = [_result(finding, root) for root in roots for finding in root.findings]
    run = {
        "tool": {"driver": {"name": "tfwrap", "version": __version__, "rules": list(map(_rule, rules.values()))}},
        "invocations": [{"executionSuccessful": not failures, "toolExecutionNotifications": failures}],
        "columnKind": "unicodeCodePoints",
        # Roots that share a module find the same thing in it.
        "results": list({json.dumps(result): result for result in results}.values()),
    }
    document = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(document, indent=2) + "\n"


def _message(text: str) -> dict[str, str]:
    """In a SARIF message, square brackets make a link and braces a placeholder."""
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\[\]\\]", r"\\\g<0>", text))}


def _rule(finding: Reported) -> dict[str, object]:
    links = [link for link in finding.upstream if re.fullmatch(r"https?://[\w./#?=&%-]+", link, re.ASCII)]
    fields = {"shortDescription": _message(finding.message), "help": _message(finding.explanation or finding.message)}
    return {"id": finding.rule, **fields, **({"helpUri": links[0]} if links else {})}


def _result(finding: Reported, root: RootReport) -> dict[str, object]:
    # Code scanning drops a result that has no location.
    whole_root = {"physicalLocation": {"artifactLocation": {"uri": _uri(root.directory)}}}
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": _message(summary(finding)),
        "locations": [_location(finding.location) if finding.location else whole_root],
        "relatedLocations": [
            _location(place) | {"id": index, "message": _message(place.label)}
            for index, place in enumerate(finding.related)
        ],
    }


def _location(place: Location) -> dict[str, object]:
    region = {"startLine": place.line, "startColumn": place.column}
    return {"physicalLocation": {"artifactLocation": {"uri": _uri(place.file)}, "region": region}}


def _uri(path: str) -> str:
    return PurePath(path).as_uri() if os.path.isabs(path) else quote(os.fsencode(path.replace(os.sep, "/")))
