"""A finding with everything worked out that any format shows."""

import re
from typing import NamedTuple

from tfwrap.base.text import printable, without_credentials
from tfwrap.base.versions import Version
from tfwrap.base.world import World
from tfwrap.language.blocks import Place
from tfwrap.rules.engine import Engine
from tfwrap.rules.rule import Finding, Owner

_EXCERPT_WIDTH = 110
_STRING = r'"(?:[^"\\]|\\.)*(?:"|$)'
_SECRET = r"""(?i)((?:password|passphrase|secret|token|credential|_key\b|conn_str)[\w-]*"?\s*[=:]\s*)"""


class Location(NamedTuple):
    file: str
    line: int
    column: int
    excerpt: str
    caret: int  # where in the excerpt the column is
    label: str


class Replacement(NamedTuple):
    """Lines and columns count from 1, and the end is just past the last character."""

    file: str
    line: int
    column: int
    end_line: int
    end_column: int
    text: str


class Suggestion(NamedTuple):
    """A fix that `tfwrap fix` would make."""

    title: str
    replacements: tuple[Replacement, ...]


class Reported(NamedTuple):
    rule: str
    severity: str
    message: str
    release: str  # such as "Terraform 1.2.0"
    location: Location | None = None
    related: tuple[Location, ...] = ()
    explanation: str = ""
    workaround: str = ""
    upstream: tuple[str, ...] = ()
    clean_releases: tuple[str, ...] = ()
    only_fails: bool = True  # rather than doing harm
    policy: bool = False  # so it cannot be waived
    fix: "Suggestion | None" = None
    waived_by: str = ""  # a variable, or a file and line


def locate(world: World, place: Place, label: str = "") -> Location:
    source, offset = place.file.source, place.offset
    start = source.rfind(b"\n", 0, offset) + 1
    before = source[start:offset].decode("utf-8-sig", errors="replace")
    after = source[offset : offset + 4 * _EXCERPT_WIDTH].partition(b"\n")[0].decode(errors="replace")
    # Generated JSON may be one line.
    lead = _masked(before) if len(before) <= _EXCERPT_WIDTH // 2 or len(before + after) <= _EXCERPT_WIDTH else "..."
    whole = _masked(before + after) if lead != "..." else lead + _masked(after)
    excerpt = whole[:_EXCERPT_WIDTH] + "..." * (len(whole) > _EXCERPT_WIDTH)
    return Location(world.shown(place.file.path), place.line, len(before) + 1, excerpt.rstrip(), len(lead), label)


def _masked(text: str) -> str:
    """A finding goes to logs, so what looks like a secret, or is a variable's default, is left out of it."""
    text = re.sub(rf"{_SECRET}{_STRING}", r'\1"..."', text)
    if default := re.search(r'\bdefault"?\s*[=:]', text):
        text = text[: default.end()] + re.sub(_STRING, '"..."', text[default.end() :])
    return printable(without_credentials(text).replace("\r", ""))


def describe(engine: Engine, finding: Finding, version: Version) -> Reported:
    world, rule, hit = engine.context.world, finding.rule, finding.hit
    return Reported(
        rule=rule.id,
        severity=finding.severity,
        message=f"{finding.message}: {hit.detail}" if hit.detail and not hit.place else finding.message,
        release=f"{engine.tool.title} {version}",
        location=hit.place and locate(world, hit.place, hit.detail),
        related=tuple(locate(world, *related) for related in hit.related),
        explanation=rule.explanation,
        workaround=hit.workaround or rule.workaround,
        upstream=tuple(rule.upstream),
        clean_releases=tuple(map(str, engine.nearest_clean(version, rule))),
        only_fails=rule.harm == "fails" and rule.owner is Owner.CATALOGUE,
        policy=rule.owner is Owner.POLICY,
    )
