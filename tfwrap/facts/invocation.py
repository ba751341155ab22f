"""A command line, read as the binary will read it."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from tfwrap.base.world import World

# Every flag of any release of either tool that takes a value, which may be the next word.
VALUE_FLAGS = frozenset(
    "backend-config backup backup-out cloud-run config exclude exclude-file filter from-module fs-mirror "
    "generate-config-out id invoke json-into junit-xml lock-timeout lockfile module module-depth net-mirror out "
    "parallelism plan platform plugin-cache-dir plugin-dir provider replace run-parallelism state state-out "
    "target target-file test-directory type var var-file deprecation".split()
)
# The commands that a rule may stop. The rest get people out of trouble, or are unknown to us.
GUARDED = frozenset(
    "init get validate plan apply destroy plan-destroy refresh import console graph test query providers "
    "modules taint untaint".split()
)
_GROUPS = ("state", "workspace", "env", "providers", "metadata")
_BOOLEANS = dict.fromkeys(("0", "f", "false"), "false") | dict.fromkeys(("1", "t", "true"), "true")
_ENV_WORD = re.compile(r"""(?:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+""", re.S)
_ENV_PIECE = re.compile(r"""\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)\"""", re.S)


class Word(NamedTuple):
    text: str
    variable: str  # the TF_CLI_ARGS* variable that it came from, or "" for the command line
    start: int  # its index in the arguments, or its span in the variable
    end: int


class Flag(NamedTuple):
    name: str  # without dashes
    value: str | None
    words: tuple[Word, ...]  # two when the value is the next word

    @property
    def setting(self) -> str:
        """The value, with Go's spellings of a boolean made "true" or "false"."""
        if self.name in VALUE_FLAGS:
            return self.value or ""
        return _BOOLEANS.get((self.value or "t").lower(), self.value or "")


class Invocation(NamedTuple):
    args: tuple[str, ...]
    directory: str  # the root module's, after -chdir
    subcommand: str  # "plan", "state mv", or "" when there is none or only help is asked for
    flags: tuple[Flag, ...]
    operands: tuple[Word, ...]

    def values(self, name: str) -> list[str]:
        return [flag.value for flag in self.flags if flag.name == name and flag.value is not None]

    def enabled(self, name: str) -> bool:
        return [flag.setting for flag in self.flags if flag.name == name][-1:] == ["true"]

    @property
    def operation(self) -> str:
        """What the command does, in the words of a rule's `commands`."""
        if self.subcommand in ("plan", "apply"):
            if self.enabled("destroy"):
                return "destroy" if self.subcommand == "apply" else "plan-destroy"
            if self.enabled("refresh-only"):
                return "refresh"
        return self.subcommand.partition(" ")[0]

    @property
    def replaces_modules(self) -> bool:
        return (self.subcommand == "init" and self.enabled("upgrade")) or (
            self.subcommand == "get" and self.enabled("update")
        )


def read_invocation(args: Sequence[str], world: World, start: str | None = None) -> Invocation:
    start = start or world.cwd
    words = [Word(text, "", index, index + 1) for index, text in enumerate(args)]
    chdir = ""
    while words and words[0].text.startswith("-"):
        if (text := words.pop(0).text).startswith("-chdir="):
            chdir = text.removeprefix("-chdir=")
    directory = os.path.join(start, chdir) if chdir else start
    directory = world.real_folder(directory) or os.path.abspath(directory)
    names = [words.pop(0).text] if words else []
    if names and names[0] in _GROUPS and words and not words[0].text.startswith("-"):
        names.append(words.pop(0).text)
    subcommand = " ".join(names)
    own = "TF_CLI_ARGS_" + re.sub("[- ]", "_", subcommand)
    words = _env_words(own, world) + _env_words("TF_CLI_ARGS", world) + words
    everything = {*args, *(word.text for word in words)}
    if everything & {"-v", "-version", "--version"}:
        return Invocation(tuple(args), directory, "version", (), ())
    if everything & {"-h", "-help", "--help"} or world.env("COMP_LINE"):
        return Invocation(tuple(args), directory, "", (), ())
    valued = VALUE_FLAGS - {"plan"} if subcommand == "console" else VALUE_FLAGS
    return Invocation(tuple(args), directory, subcommand, *_split(words, valued))


def _split(words: list[Word], valued: frozenset[str]) -> tuple[tuple[Flag, ...], tuple[Word, ...]]:
    """As Go's flag package does: flags end at `--` or at the first operand."""
    flags = []
    index = 0
    while index < len(words) and words[index].text.startswith("-") and words[index].text != "-":
        word = words[index]
        index += 1
        if word.text == "--":
            break
        name, equals, value = word.text[1:].removeprefix("-").partition("=")
        if not equals and name in valued and index < len(words):
            flags.append(Flag(name, words[index].text, (word, words[index])))
            index += 1
        else:
            flags.append(Flag(name, value if equals else None, (word,)))
    # The binary takes this one out wherever it stands.
    return tuple(flags), tuple(word for word in words[index:] if word.text != "-no-color")


def _env_words(variable: str, world: World) -> list[Word]:
    """Split as go-shellwords does. Spans are kept so that one word can be replaced and the rest left as typed."""
    value = world.env(variable)
    if _ENV_WORD.sub("", value).strip():
        return []  # an open quote, which the binary reports
    return [Word(_ENV_PIECE.sub(_unquote, m[0]), variable, *m.span()) for m in _ENV_WORD.finditer(value)]


def _unquote(piece: re.Match[str]) -> str:
    return piece[1] or piece[2] or re.sub(r"\\(.)", r"\1", piece[3] or "", flags=re.S)
