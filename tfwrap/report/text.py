"""Findings for a terminal or a log."""

import textwrap
from collections.abc import Iterator, Sequence

from tfwrap.base.text import paint, printable, series
from tfwrap.project.findings import Culprit, Location, Reported

_WIDTH = 100
_PLACES_SHOWN = 5  # for each rule, after the first


def render(findings: Sequence[Reported], *, colour: bool, chosen_by: str = "") -> str:
    """Render the findings as text. A rule is explained once, however many places it names."""
    groups: dict[tuple[object, ...], list[Reported]] = {}
    for finding in findings:
        key = finding.rule, finding.severity, finding.message, finding.workaround, finding.culprit
        groups.setdefault(key, []).append(finding)
    lines = []
    for group in groups.values():
        lines += [*_lines(group, colour, chosen_by), ""]
    return "".join(f"{line}\n" for line in lines)


def free_releases(finding: Reported) -> str:
    """The nearest releases to move to, if there are any; or the nearest versions of the provider or module."""
    if finding.culprit:
        return _free_versions(finding.culprit)
    if not finding.clean_releases:
        return ""
    tool = finding.release.partition(" ")[0]
    return f"no rule stops this configuration on {tool} {series(list(finding.clean_releases), 'or')}"


def _free_versions(culprit: Culprit) -> str:
    if not culprit.clean_versions:
        return f"`{culprit.command}` looks for another version"
    versions = series(list(culprit.clean_versions), "or")
    return f"no rule stops this configuration on {culprit.source} {versions}. Run `{culprit.command}`"


def _lines(group: list[Reported], colour: bool, chosen_by: str) -> Iterator[str]:
    first = group[0]
    yield paint(f"{first.severity}[{first.rule}]", first.severity, colour) + f": {printable(first.message)}"
    places = _places(first)
    margin = " " * max((len(str(place.line)) for place in places), default=1)
    for index, place in enumerate(places):
        arrow = ":::" if index else "-->"
        yield f"{margin}{paint(arrow, 'frame', colour)} {_position(place)}"
        if place.excerpt:
            yield f"{paint(f'{place.line:>{len(margin)}} |', 'frame', colour)} {place.excerpt}"
            caret = paint(f"^ {printable(place.label)}".rstrip(), first.severity, colour)
            yield f"{margin} {paint('|', 'frame', colour)} {' ' * place.caret}{caret}"
    for label, text in _footnotes(group, chosen_by):
        if text:
            yield from _wrapped(f"{margin} = {label}: ", printable(" ".join(text.split())))


def _places(finding: Reported) -> list[Location]:
    """Return the places to show, without the finding's own where the first related one repeats it with a label."""
    related = list(finding.related)
    if finding.location is None or (related and _position(related[0]) == _position(finding.location)):
        return related
    return [finding.location, *related]


def _footnotes(group: list[Reported], chosen_by: str) -> Iterator[tuple[str, str]]:
    first, *others = group
    more = [_position(other.location) for other in others if other.location]
    if len(more) > _PLACES_SHOWN:
        more[_PLACES_SHOWN:] = [f"{len(more) - _PLACES_SHOWN} more"]
    yield "also at", series(more)
    concerns_release = first.severity != "note" and bool(first.release)
    if first.culprit:
        yield first.culprit.kind, f"{first.culprit}, from {first.culprit.origin}"
    elif concerns_release:
        yield "release", f"{first.release}, from {chosen_by}" if chosen_by else first.release
    yield "note", first.explanation
    yield "help", free_releases(first)
    yield "help", first.workaround
    yield "fix", _fix(group, chosen_by)
    for link in first.upstream:
        yield "upstream", link
    if first.policy:
        yield "policy", "this rule cannot be waived"
    elif concerns_release:
        yield "waive", _waiver(first)


def _fix(group: list[Reported], chosen_by: str) -> str:
    fixes = [finding.fix for finding in group if finding.fix]
    if not fixes:
        return ""
    command = "tfwrap fix"
    if chosen_by == "--version":
        command += f" --version {group[0].release.partition(' ')[2]}"
    some = f", in {len(fixes)} of the {len(group)} places" if len(fixes) < len(group) else ""
    return f"{fixes[0].title}. `{command}` does that{some}."


def _waiver(finding: Reported) -> str:
    variable = f"TFWRAP_IGNORE={finding.rule}"
    if finding.location and finding.location.file.endswith((".tf", ".tofu", ".json", ".hcl")):
        return f"`# tfwrap:ignore {finding.rule}` on the block, or {variable}"
    return variable


def _position(place: Location) -> str:
    return f"{printable(place.file)}:{place.line}:{place.column}"


def _wrapped(lead: str, text: str) -> list[str]:
    indent = " " * len(lead)
    return textwrap.wrap(
        text, _WIDTH, initial_indent=lead, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
