"""Findings for a terminal or a log."""

from collections.abc import Iterator, Sequence

from tfwrap.base.text import paint, printable, series
from tfwrap.workflows.findings import Location, Reported

_WIDTH = 100
_PLACES_SHOWN = 5  # for each rule, after the first


def render(findings: Sequence[Reported], *, colour: bool, chosen_by: str = "") -> str:
    """A rule is explained once, however many places it names."""
    groups: dict[tuple[str, ...], list[Reported]] = {}
    for finding in findings:
        groups.setdefault((finding.rule, finding.severity, finding.message, finding.workaround), []).append(finding)
    return "".join(f"{line}\n" for group in groups.values() for line in (*_lines(group, colour, chosen_by), ""))


def _lines(group: list[Reported], colour: bool, chosen_by: str) -> Iterator[str]:
    first, *others = group
    yield paint(f"{first.severity}[{first.rule}]", first.severity, colour) + f": {printable(first.message)}"
    places = [place for place in (first.location, *first.related) if place]
    if len(places) > 1 and places[0][:3] == places[1][:3]:
        del places[0]
    margin = " " * max((len(str(place.line)) for place in places), default=1)
    for index, place in enumerate(places):
        yield f"{margin}{paint(':::' if index else '-->', 'frame', colour)} {_position(place)}"
        if place.excerpt:
            yield f"{paint(f'{place.line:>{len(margin)}} |', 'frame', colour)} {place.excerpt}"
            caret = paint(f"^ {printable(place.label)}".rstrip(), first.severity, colour)
            yield f"{margin} {paint('|', 'frame', colour)} {' ' * place.caret}{caret}"
    more = [_position(other.location) for other in others if other.location]
    if len(more) > _PLACES_SHOWN:
        more[_PLACES_SHOWN:] = [f"{len(more) - _PLACES_SHOWN} more"]
    tool = first.release.partition(" ")[0]
    clean = series(list(first.clean_releases), "or")
    comment = f"`# tfwrap:ignore {first.rule}` on the block, or " if first.location else ""
    for label, text in (
        ("also at", series(more)),
        ("release", first.severity != "note" and first.release + (f", from {chosen_by}" if chosen_by else "")),
        ("note", first.explanation),
        ("help", clean and f"{tool} {clean} is clean for this configuration"),
        ("help", first.workaround),
        *(("upstream", link) for link in first.upstream),
        ("waive", first.severity != "note" and f"{comment}TFWRAP_IGNORE={first.rule}"),
    ):
        if text:
            yield from _wrapped(f"{margin} = {label}: ", printable(" ".join(text.split())))


def _position(place: Location) -> str:
    return f"{printable(place.file)}:{place.line}:{place.column}"


def _wrapped(lead: str, text: str) -> Iterator[str]:
    import textwrap

    indent = " " * len(lead)
    yield from textwrap.wrap(
        text, _WIDTH, initial_indent=lead, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
