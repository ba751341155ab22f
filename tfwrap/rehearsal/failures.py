"""Turning a failed command's output into one line that is safe to put in a pull request."""

import re
from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import NamedTuple

from tfwrap.base.text import printable, without_credentials
from tfwrap.base.tools import TERRAFORM, Tool
from tfwrap.base.versions import Version
from tfwrap.binaries.running import Completed
from tfwrap.facts.version_places import Form, allowed_by
from tfwrap.objects.provider_source import ProviderSource, parse_provider_source

_LONGEST = 300
_SHORTEST_SECRET = 4
_DECORATION = re.compile(r"^(?:\x1b\[[0-9;]*m)*[╷│╵](?:\x1b\[[0-9;]*m)* ?|\x1b\[[0-9;?]*[A-Za-z]", re.M)
# `init` puts a general remark, in the form of an error, before the real one.
_HEADING = re.compile(r"^ *(?:Error: (?!\w+ encountered problems during)|(?=Error [a-z]))(.*)", re.M)
_NEXT_HEADING = re.compile(r"^(?:Error|Warning): ", re.M)
_POSITION = re.compile(r"^\s+on (.+?) line (\d+)", re.M)
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*(?:"|$)')
_NAME = re.compile(r'"(?:[a-z][a-z_]{0,39}\d?)"')
_LEGACY_PROVIDER = re.compile(r"registry\.terraform\.io/-/|Invalid legacy provider address")
# Terragrunt lists several errors with stars, the cause first. The lines after one may quote the unit's file.
_TERRAGRUNT_CAUSE = re.compile(r"^\* (.*)", re.M)
_TERRAGRUNT_ERROR = re.compile(r"^\S* ?ERROR +(?:Error: )?(.*)", re.M)
_TERM = r"(?:[<>=!~]+ )?\d+(?:\.\d+)*(?:-[\w.-]*\w)?"
_UNMET = re.compile(
    r"provider (\S+): (?:locked provider \S+ \S+ does not match configured version constraint"
    rf"|no available releases match the given constraints) ({_TERM}(?:, {_TERM})*)"
)
_FAILED_DOWNLOAD = re.compile(
    r"Failed to (?:download module|install provider|query available provider|resolve provider)"
    r"|Error accessing remote module registry|Module not found|downloading source url"
)
_WRONG_CHECKSUM = re.compile(r"doesn't match any of the checksums")


class Phase(StrEnum):
    INSTALL = "install"
    INIT = "init"
    POLICY = "policy"
    VALIDATE = "validate"
    PLAN = "plan"
    SHOW = "show"


class Unmet(NamedTuple):
    """`init` found no version of a provider that meets all its constraints, or the locked one does not."""

    provider: ProviderSource
    terms: tuple[str, ...]  # from every module

    def refusing(self, version: Version) -> list[str]:
        return [term for term in self.terms if not allowed_by([term], version, Form.PROVIDER_CONSTRAINT)]


class Failure(NamedTuple):
    step: Phase
    message: str
    place: str = ""  # file:line, if the error is one in the configuration
    legacy_provider: bool = False  # the state names a provider as 0.12 did, with no namespace
    unmet: Unmet | None = None
    is_download: bool = False  # a server failed, which says nothing about the version that was asked for
    is_checksum: bool = False  # the provider lock has no checksum that fits the package

    def __str__(self) -> str:
        if self.step is Phase.POLICY:
            return f"the policy stops `plan`: {self.message}"
        return f"`{self.step}` fails: {self.message}"


class Secrets:
    """The values that must not be shown. They are gathered only when there is a message to clean."""

    def __init__(self, *sources: Callable[[], Iterable[str]]) -> None:
        self.sources = list(sources)

    def remove_from(self, text: str) -> str:
        values: set[str] = set()
        for source in self.sources:
            for value in source():
                values.update(line.strip() for line in value.splitlines())
        for value in sorted(values, key=len, reverse=True):
            if len(value) >= _SHORTEST_SECRET:
                text = text.replace(" ".join(value.split()), "...")
        return text


def failure_of(
    step: Phase, completed: Completed, secrets: Secrets, with_real_paths: Callable[[str], str], tool: Tool = TERRAFORM
) -> Failure:
    """Describe the first error, without source lines or values. After a `plan`, only its heading is kept."""
    if completed.status is None:
        message = "it did not finish in time; `timeout` in [rehearsal] sets the limit"
        return Failure(step, message, is_download=step is Phase.INIT)
    text = _DECORATION.sub("", with_real_paths(completed.text)).replace("\r", "")
    heading = _HEADING.search(text) or _TERRAGRUNT_CAUSE.search(text) or _TERRAGRUNT_ERROR.search(text)
    if re.search(r"^panic: |(?:TERRAFORM|OPENTOFU) CRASH", text, re.M):
        return Failure(step, "it crashed")
    if heading is None:
        return Failure(step, f"it ended with status {completed.status}")
    body = _body_under(heading) if heading.re is _HEADING else ""
    summary = heading.group(1)
    detail = ""
    if step in (Phase.INIT, Phase.VALIDATE):  # they see neither the state's values nor a provider's answers
        detail = _detail(body)
    else:
        summary, *_ = summary.split(": ", 1)
    message = _cleaned(summary, secrets)
    position = _POSITION.search(body)
    place = ""
    if position:
        name, line = position.groups()
        place = f"{_cleaned(name, secrets)}:{line}"
        message += f" ({place})"
    if detail:
        message += f": {_cleaned(detail, secrets)}"
    unmet = _unmet(text, tool) if step is Phase.INIT else None
    is_download = step is Phase.INIT and unmet is None and _FAILED_DOWNLOAD.search(text) is not None
    is_checksum = is_download and _WRONG_CHECKSUM.search(" ".join(text.split())) is not None
    return Failure(step, message, place, _LEGACY_PROVIDER.search(text) is not None, unmet, is_download, is_checksum)


def _unmet(text: str, tool: Tool) -> Unmet | None:
    match = _UNMET.search(" ".join(text.split()))
    source = parse_provider_source(match.group(1)) if match else None
    return Unmet(source.for_tool(tool), tuple(match.group(2).split(", "))) if match and source else None


def outline_of(completed: Completed) -> tuple[int | None, bool, str]:
    """Return the status, whether an error was printed, and its place. It is for comparing, and not for showing."""
    text = _DECORATION.sub("", completed.text)
    heading = _HEADING.search(text)
    position = _POSITION.search(_body_under(heading)) if heading else None
    return completed.status, heading is not None, position.group() if position else ""


def _body_under(heading: re.Match[str]) -> str:
    body, *_ = _NEXT_HEADING.split(heading.string[heading.end() :], maxsplit=1)
    return body


def _detail(body: str) -> str:
    """Return the first paragraph that is not the indented excerpt of the source."""
    for paragraph in re.split(r"\n\s*\n", body):
        paragraph = paragraph.strip("\n")
        if paragraph and not paragraph[0].isspace():
            lines = [line for line in paragraph.split("\n") if not line[:1].isspace()]
            return " ".join(lines)
    return ""


def _cleaned(text: str, secrets: Secrets) -> str:
    text = secrets.remove_from(" ".join(text.split()))
    text = _QUOTED.sub(_name_or_dots, without_credentials(text))
    if len(text) > _LONGEST:
        text = text[:_LONGEST] + "..."
    return printable(text)


def _name_or_dots(quoted: re.Match[str]) -> str:
    """Hide what is in quotes, unless it reads as the name of an argument."""
    return quoted.group() if _NAME.fullmatch(quoted.group()) else '"..."'
