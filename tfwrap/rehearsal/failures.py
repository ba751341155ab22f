"""Turning a failed command's output into errors that are safe to put in a pull request."""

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
from tfwrap.rehearsal.diagnostics import Printed, errors_in, undecorated

_LONGEST = 300
_SHORTEST_SECRET = 4
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*(?:"|$)')
_PLAIN_WORD = re.compile(r'"[a-z][a-z_]{0,39}\d?"')
_IDENTIFIER = re.compile(r'"[A-Za-z_][\w.-]{0,99}"')
# The words after which the binary quotes a name from the code. A resource's name follows its type.
_BEFORE_NAME = re.compile(
    r"\b(?:named|argument|attribute|variable|output|block|blocks? of type|resource type|data source|module|call"
    r'|parameter|function|you mean|(?:resource|data)(?: "[\w-]+")?) $',
    re.I,
)
_AFTER_NAME = re.compile(r": (?:conflicts with|required field|one of|only one of|all of|\[DEPRECATED)| is deprecated")
# The errors of `plan` whose detail the binary words itself, from names alone.
_ABOUT_NAMES = re.compile(
    r"Unsupported (?:argument|attribute|block type)|Missing required argument|Reference to undeclared [a-z ]+"
    r"|No value for required variable"
)
_LEGACY_PROVIDER = re.compile(r"registry\.terraform\.io/-/|Invalid legacy provider address")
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


class Diagnostic(NamedTuple):
    """An error or a warning of the binary, without values."""

    summary: str
    detail: str = ""
    path: str = ""  # from the folder in which the binary ran
    line: int = 0

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.path else ""

    def __str__(self) -> str:
        heading = f"{self.summary} ({self.place})" if self.place else self.summary
        return f"{heading}: {self.detail}" if self.detail else heading


class Failure(NamedTuple):
    step: Phase
    message: str  # of the first error
    place: str = ""  # file:line, if the error is one in the configuration
    legacy_provider: bool = False  # the state names a provider as 0.12 did, with no namespace
    unmet: Unmet | None = None
    is_download: bool = False  # a server failed, which says nothing about the version that was asked for
    is_checksum: bool = False  # the provider lock has no checksum that fits the package
    errors: tuple[Diagnostic, ...] = ()  # all that the command printed; none if it crashed, hung or was not run

    def without(self, secrets: "Secrets") -> "Failure":
        """Remove the secrets that have come to light since the command failed."""
        remove = secrets.remove_from
        errors = tuple(each._replace(summary=remove(each.summary), detail=remove(each.detail)) for each in self.errors)
        return self._replace(message=remove(self.message), errors=errors)

    @property
    def outcome(self) -> str:
        return "the policy stops `plan`" if self.step is Phase.POLICY else f"`{self.step}` fails"

    def __str__(self) -> str:
        return f"{self.outcome}: {self.message}"


class Secrets:
    """The values that must not be shown. They are gathered only when there is a message to clean."""

    def __init__(self, *sources: Callable[[], Iterable[str]]) -> None:
        self.sources = list(sources)
        self._gathered: tuple[int, list[str]] = 0, []  # from so many sources; their number only grows

    def including(self, source: Callable[[], Iterable[str]]) -> "Secrets":
        """Return these secrets and some more, which are not kept for later messages."""
        return Secrets(self.values, source)

    def values(self) -> list[str]:
        """Return each line of each secret, the longest first."""
        sources = self.sources.copy()
        count, values = self._gathered
        if count != len(sources):
            lines = {line.strip() for source in sources for value in source() for line in value.splitlines()}
            values = sorted(filter(None, lines), key=len, reverse=True)
            self._gathered = len(sources), values
        return values

    def remove_from(self, text: str) -> str:
        for value in self.values():
            if len(value) >= _SHORTEST_SECRET:
                text = text.replace(" ".join(value.split()), "...")
        return text


def failure_of(
    step: Phase, completed: Completed, secrets: Secrets, with_real_paths: Callable[[str], str], tool: Tool = TERRAFORM
) -> Failure:
    """Describe the errors, without source lines or values."""
    if completed.status is None:
        message = "it did not finish in time; `timeout` in [rehearsal] sets the limit"
        return Failure(step, message, is_download=step is Phase.INIT)
    text = undecorated(with_real_paths(completed.text))
    if re.search(r"^panic: |(?:TERRAFORM|OPENTOFU) CRASH", text, re.M):
        return Failure(step, "it crashed")
    printed = dict.fromkeys(_part_to_show(step, error) for error in errors_in(text))
    errors = tuple(dict.fromkeys(cleaned(error, secrets) for error in printed))
    if not errors:
        return Failure(step, f"it ended with status {completed.status}")
    unmet = _unmet(text, tool) if step is Phase.INIT else None
    is_download = step is Phase.INIT and unmet is None and _FAILED_DOWNLOAD.search(text) is not None
    is_checksum = is_download and _WRONG_CHECKSUM.search(" ".join(text.split())) is not None
    is_legacy = _LEGACY_PROVIDER.search(text) is not None
    return Failure(step, str(errors[0]), errors[0].place, is_legacy, unmet, is_download, is_checksum, errors)


def _part_to_show(step: Phase, error: Printed) -> Printed:
    """Drop what may quote the state or a provider's answer. `init` and `validate` see neither."""
    if step in (Phase.INIT, Phase.VALIDATE) or _ABOUT_NAMES.fullmatch(error.summary):
        return error
    return heading_only(error)


def heading_only(printed: Printed) -> Printed:
    """Keep the place, and the summary as far as its first colon."""
    summary, _, _ = printed.summary.partition(": ")
    return printed._replace(summary=summary, detail="")


def cleaned(printed: Printed, secrets: Secrets) -> Diagnostic:
    """Remove the source line, the known secrets, and whatever is in quotes and is not a name."""
    summary, detail, path = (_cleaned(text, secrets) for text in (printed.summary, printed.detail, printed.path))
    return Diagnostic(summary, detail, path, printed.line)


def _unmet(text: str, tool: Tool) -> Unmet | None:
    match = _UNMET.search(" ".join(text.split()))
    source = parse_provider_source(match.group(1)) if match else None
    return Unmet(source.for_tool(tool), tuple(match.group(2).split(", "))) if match and source else None


def outline_of(completed: Completed) -> tuple[int | None, tuple[str, int] | None]:
    """Return the status, and the place of the first error if there is one. It is for comparing, and not for showing."""
    places = ((error.path, error.line) for error in errors_in(completed.text))
    return completed.status, next(places, None)


def _cleaned(text: str, secrets: Secrets) -> str:
    text = secrets.remove_from(" ".join(text.split()))
    text = _QUOTED.sub(_name_or_dots, without_credentials(text))
    if len(text) > _LONGEST:
        text = text[:_LONGEST] + "..."
    return printable(text)


def _name_or_dots(quoted: re.Match[str]) -> str:
    """Hide what is in quotes, unless it reads as a name from the code."""
    text = quoted.string
    is_introduced = _BEFORE_NAME.search(text, max(quoted.start() - _LONGEST, 0), quoted.start())
    stands_as_name = is_introduced or _AFTER_NAME.match(text, quoted.end())
    is_name = _PLAIN_WORD.fullmatch(quoted.group()) or (stands_as_name and _IDENTIFIER.fullmatch(quoted.group()))
    return quoted.group() if is_name else '"..."'
