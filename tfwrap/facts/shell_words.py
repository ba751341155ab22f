"""Splitting the value of a TF_CLI_ARGS* variable as the binary does, with the library go-shellwords."""

from enum import Enum, auto
from typing import NamedTuple

from tfwrap.base.tools import TERRAFORM, Tool
from tfwrap.base.versions import Version

_SPACES = " \t\r\n"
_OPERATORS = ";&|<>"


class ShellDialect(Enum):
    """The releases of the library that split differently."""

    V1_0_1 = auto()  # parentheses mean nothing, and an empty pair of quotes is no word
    V1_0_4 = auto()  # neither an empty pair of quotes nor an escaped character begins a word
    V1_0_12 = auto()


class Piece(NamedTuple):
    text: str
    start: int
    end: int


class Split(NamedTuple):
    pieces: list[Piece]
    operator: str = ""  # the unquoted character at which the binary stops reading
    dropped: str = ""  # what follows it


def dialect_of(tool: Tool, version: Version) -> ShellDialect:
    if version.line < (0, 12):
        return ShellDialect.V1_0_1
    return ShellDialect.V1_0_4 if version.line < ((1, 9) if tool is TERRAFORM else (1, 11)) else ShellDialect.V1_0_12


def split(value: str, dialect: ShellDialect) -> Split:
    """Split a value into words. There are none if the binary refuses it, as it does an open quote."""
    splitter = _Splitter(dialect)
    operator = dropped = ""
    for index, character in enumerate(value):
        if character in _OPERATORS and splitter.is_plain:
            operator, dropped = character, value[index + 1 :]
            break
        splitter.take(character, index)
    if splitter.refused or not splitter.is_plain:
        return Split([])
    splitter.finish(before_redirection=operator == ">")
    return Split(splitter.pieces, operator, dropped)


class _Splitter:
    def __init__(self, dialect: ShellDialect) -> None:
        self.pieces: list[Piece] = []
        self.refused = False
        self._dialect = dialect
        self._text: list[str] = []
        self._start: int | None = None
        self._end = 0
        self._begun = False
        self._escaped = False
        self._open: set[str] = set()  # of ", ', ` and $(. Quotes may open within backticks.

    @property
    def is_plain(self) -> bool:
        return not self._escaped and not self._open

    def take(self, character: str, index: int) -> None:
        if character in _SPACES and self.is_plain:
            self.finish()
            return
        if self._start is None:
            self._start = index
        self._end = index + 1
        if self._escaped:
            self._escaped = False
            self._add(character, begins=self._dialect is not ShellDialect.V1_0_4)
        elif character == "\\":
            self._take_backslash()
        elif character in "'\"" and self._open <= {character, "`"}:
            self._open ^= {character}
            self._begun |= self._dialect is ShellDialect.V1_0_12
        else:
            self._note_substitution(character)
            self._add(character, begins=character not in _SPACES or self._dialect is not ShellDialect.V1_0_4)

    def finish(self, *, before_redirection: bool = False) -> None:
        """Ends the word. In 1.0.4, text that began none goes on into the next."""
        text = "".join(self._text)
        is_descriptor = before_redirection and "0" <= text[:1] <= "9" and self._dialect is not ShellDialect.V1_0_1
        if self._begun and not is_descriptor:
            self.pieces.append(Piece(text, self._start or 0, self._end))
        if self._begun or not text:
            self._text = []
            self._start = None
            self._begun = False

    def _take_backslash(self) -> None:
        if "'" in self._open:
            self._add("\\", begins=self._dialect is not ShellDialect.V1_0_4)
        else:
            self._escaped = True

    def _note_substitution(self, character: str) -> None:
        """Note where `...` or $(...) opens or closes. Nothing is substituted, but within them nothing splits."""
        if character == "`" and self._open <= {"`"}:
            self._open ^= {"`"}
        if self._dialect is ShellDialect.V1_0_1 or not self._open <= {"$("}:
            return
        if character == ")":
            self._open ^= {"$("}
        if character == "(":
            self.refused |= bool(self._open) or self._text[-1:] != ["$"]
            self._open = {"$("}

    def _add(self, character: str, *, begins: bool) -> None:
        self._text.append(character)
        self._begun |= begins
