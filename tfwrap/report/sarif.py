"""Findings as SARIF 2.1.0."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import PurePath
from urllib.parse import quote

from tfwrap import __version__
from tfwrap.project.findings import Location, Replacement, Reported, Suggestion
from tfwrap.report.github import summary
from tfwrap.workflows.check.run import RootReport

Json = dict[str, object]


def render(roots: Sequence[RootReport]) -> str:
    rules: dict[str, Json] = {}
    results: dict[str, Json] = {}  # roots that share a module find the same thing in it
    failures = []
    for root in roots:
        if root.error:
            failures.append({"level": "error", "message": _message(f"{root.directory}: {root.error}")})
        for finding in (each for each in root.findings if not each.folded):
            rules[finding.rule] = _rule(finding)
            result = _result(finding, root)
            results[json.dumps(result)] = result
    run = {
        "tool": {"driver": {"name": "tfwrap", "version": __version__, "rules": list(rules.values())}},
        "invocations": [{"executionSuccessful": not failures, "toolExecutionNotifications": failures}],
        "columnKind": "unicodeCodePoints",
        "results": list(results.values()),
        "properties": {"roots": [_verdict(root) for root in roots]},
    }
    document = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(document, indent=2) + "\n"


def _verdict(root: RootReport) -> Json:
    return {
        "directory": root.directory,
        "verdict": root.readiness,
        "evidence": root.evidence and root.evidence.fields(),
        "notes": [_mention(finding) for finding in root.findings if finding.folded],
        "waived": [_mention(finding) | {"waived_by": finding.waived_by} for finding in root.waived],
    }


def _mention(finding: Reported) -> Json:
    """Name a finding without making it a result. GitHub opens an alert for every result, even a suppressed one."""
    place = finding.location
    return {"rule": finding.rule, "file": place and place.file, "line": place and place.line}


def _message(text: str) -> dict[str, str]:
    """Escape a SARIF message, in which square brackets make a link and braces a placeholder."""
    without_links = re.sub(r"[\[\]\\]", r"\\\g<0>", text)
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", without_links)}


def _rule(finding: Reported) -> Json:
    rule: Json = {
        "id": finding.rule,
        "shortDescription": _message(finding.message),
        "help": _message(finding.explanation or finding.message),
    }
    for link in finding.upstream:
        if re.fullmatch(r"https?://[\w./#?=&%-]+", link, re.ASCII):
            rule.setdefault("helpUri", link)
    return rule


def _result(finding: Reported, root: RootReport) -> Json:
    # Code scanning drops a result that has no location.
    location: Json = {"physicalLocation": {"artifactLocation": {"uri": _uri(root.directory)}}}
    if finding.location:
        location = _location(finding.location)
    related = []
    for index, place in enumerate(finding.related):
        related.append(_location(place) | {"id": index, "message": _message(place.label)})
    result: Json = {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": _message(summary(finding)),
        "locations": [location],
        "relatedLocations": related,
    }
    if finding.fix and finding.fix.replacements:
        result["fixes"] = [_fix(finding.fix)]
    return result


def _fix(fix: Suggestion) -> Json:
    change = {
        "artifactLocation": {"uri": _uri(fix.replacements[0].file)},
        "replacements": [_replacement(each) for each in fix.replacements],
    }
    return {"description": _message(fix.title), "artifactChanges": [change]}


def _replacement(edit: Replacement) -> Json:
    region = {
        "startLine": edit.line,
        "startColumn": edit.column,
        "endLine": edit.end_line,
        "endColumn": edit.end_column,
    }
    return {"deletedRegion": region, "insertedContent": {"text": edit.text}}


def _location(place: Location) -> Json:
    region = {"startLine": place.line, "startColumn": place.column}
    return {"physicalLocation": {"artifactLocation": {"uri": _uri(place.file)}, "region": region}}


def _uri(path: str) -> str:
    if os.path.isabs(path):
        return PurePath(path).as_uri()
    return quote(os.fsencode(path.replace(os.sep, "/")))
