"""Reading the errors and warnings that a command printed, as text or with `-json`. They may still hold values."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_DECORATION = re.compile(r"^(?:\x1b\[[0-9;]*m)*[╷│╵](?:\x1b\[[0-9;]*m)* ?|\x1b\[[0-9;?]*[A-Za-z]", re.M)
# `init` puts a general remark, in the form of an error, before the real one.
_FIRST_ERROR = re.compile(r"^ *(?:Error: (?!\w+ encountered problems during)|(?=Error [a-z]))(.*)", re.M)
_LATER_ERROR = re.compile(r"^Error: (.*)", re.M)
_WARNING = re.compile(r"^Warning: (.*)", re.M)
_NEXT_HEADING = re.compile(r"^(?:Error|Warning): ", re.M)
_POSITION = re.compile(r"^\s+on (.+?) line (\d+)(?:, in (.*):\n\s*\d+:(.*))?", re.M)
_MORE_LIKE_IT = re.compile(r"^\(and \w+ more similar warnings? elsewhere\)", re.M)
# Terragrunt lists several errors with stars, the cause first. The lines after one may quote the unit's file.
_TERRAGRUNT_CAUSE = re.compile(r"^\* (.*)", re.M)
_TERRAGRUNT_ERROR = re.compile(r"^\S* ?ERROR +(?:Error: )?(.*)", re.M)


class Printed(NamedTuple):
    """One error or warning. Nothing in it may be shown before `failures.cleaned` has been through it."""

    summary: str
    detail: str = ""  # the first paragraph
    path: str = ""
    line: int = 0
    block: str = ""  # such as `resource "a" "b"`
    source_line: str = ""
    stands_for_more: bool = False  # the text form gives one warning for all that share a summary


def undecorated(text: str) -> str:
    """Remove the colours, and the frame around each error."""
    return _DECORATION.sub("", text).replace("\r", "")


def events(text: str, *types: str) -> Iterator[dict[str, Any]]:
    """Yield the messages of `plan -json` that have one of these types. A hook's own lines may lie between them."""
    for line in text.split("\n"):
        if line.startswith('{"@level"') and any(f'"type":"{type_}"' in line for type_ in types):
            try:
                event = json.loads(line)
            except ValueError:
                continue
            if event.get("type") in types:
                yield event


def errors_in(text: str) -> list[Printed]:
    """Return the binary's errors, or else the one that stopped Terragrunt."""
    errors = _from_json(text, "error") or list(_errors_in_text(undecorated(text)))
    if errors:
        return errors
    cause = _TERRAGRUNT_CAUSE.search(undecorated(text)) or _TERRAGRUNT_ERROR.search(undecorated(text))
    return [Printed(cause.group(1))] if cause else []


def warnings_in(text: str) -> list[Printed]:
    if "Warning: " not in text:
        return []
    return _from_json(text, "warning") or [_from_text(heading) for heading in _WARNING.finditer(undecorated(text))]


def _from_json(text: str, severity: str) -> list[Printed]:
    """Return them in the order of the text form. As JSON, they come in whichever order the graph was walked."""
    diagnostics = [event.get("diagnostic", {}) for event in events(text, "diagnostic")]
    found = [_from_fields(each) for each in diagnostics if each.get("severity") == severity]
    return sorted(found, key=lambda each: (each.path.count("/"), each.path, each.line, each.summary))


def _from_fields(diagnostic: dict[str, Any]) -> Printed:
    span = diagnostic.get("range") or {}
    snippet = diagnostic.get("snippet") or {}
    line = span.get("start", {}).get("line", 0)
    code_by_line = dict(enumerate(snippet.get("code", "").split("\n"), snippet.get("start_line", 0)))
    summary, _, _ = diagnostic.get("summary", "").strip().partition("\n")
    return Printed(
        summary=summary,
        detail=_first_paragraph(diagnostic.get("detail", "")),
        path=span.get("filename", ""),
        line=line,
        block=snippet.get("context") or "",
        source_line=code_by_line.get(line, ""),
    )


def _errors_in_text(text: str) -> Iterator[Printed]:
    first = _FIRST_ERROR.search(text)
    if first:
        yield _from_text(first)
        yield from map(_from_text, _LATER_ERROR.finditer(text, first.end()))


def _from_text(heading: re.Match[str]) -> Printed:
    following = _NEXT_HEADING.search(heading.string, heading.end())
    body = heading.string[heading.end() : following.start() if following else None]
    position = _POSITION.search(body)
    path, line, block, source_line = position.groups("") if position else ("", "0", "", "")
    stands_for_more = _MORE_LIKE_IT.search(body) is not None
    return Printed(heading.group(1), _first_paragraph(body), path, int(line), block, source_line, stands_for_more)


def _first_paragraph(body: str) -> str:
    """Return the first paragraph that is not the indented excerpt of the source."""
    for paragraph in re.split(r"\n\s*\n", body):
        paragraph = paragraph.strip("\n")
        if paragraph and not paragraph[0].isspace():
            lines = [line for line in paragraph.split("\n") if not line[:1].isspace()]
            return " ".join(lines)
    return ""
