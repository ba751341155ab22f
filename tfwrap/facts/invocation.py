"""A command line, read as the binary will read it."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from tfwrap.base.world import World

# Every flag of any release of either tool that takes a value, which may be the next word.
VALUE_FLAGS = frozenset(
    "backend-config backup backup-out cloud-run config deprecation destination-provider-lock-file exclude "
    "exclude-file filter format from-module fs-mirror generate-config-out id invoke json-into junit-xml lock-timeout "
    "lockfile module module-depth net-mirror oci-mirror out parallelism plan platform plugin-cache-dir plugin-dir "
    "policies provider replace run-parallelism scope source-provider-lock-file state state-out "
    "state-provider-lock-file target target-file test-directory type var var-file".split()
)
# The same names, in the subcommands where they take no value.
_SWITCHES = {"console": ("plan",), "show": ("config", "state")}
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
        if self.value is None:
            return "true"
        if self.name in VALUE_FLAGS:
            return self.value
        return _BOOLEANS.get(self.value.lower(), self.value)


class Invocation(NamedTuple):
    args: tuple[str, ...]
    directory: str  # the root module's, after -chdir
    subcommand: str  # "plan", "state mv", or "" when there is none or only help is asked for
    flags: tuple[Flag, ...]
    operands: tuple[Word, ...]

    def values(self, name: str) -> list[str]:
        return [flag.value for flag in self.flags if flag.name == name and flag.value is not None]

    def enabled(self, name: str) -> bool:
        return self._last_setting(name) == "true"

    def disabled(self, name: str) -> bool:
        """Whether a switch that is on by default, such as `-backend`, was turned off."""
        return self._last_setting(name) == "false"

    def _last_setting(self, name: str) -> str | None:
        for flag in reversed(self.flags):
            if flag.name == name:
                return flag.setting
        return None

    @property
    def chdir_words(self) -> tuple[str, ...]:
        """The arguments that choose the directory, as typed: `-chdir=D`, or in OpenTofu 1.13 also `-chdir D`."""
        return tuple(self.args[index] for index in _read_global_options(self.args).chdir_indexes)

    @property
    def args_without_chdir(self) -> tuple[str, ...]:
        left_out = _read_global_options(self.args).chdir_indexes
        return tuple(text for index, text in enumerate(self.args) if index not in left_out)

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
    def is_narrowed(self) -> bool:
        """Whether it may leave some resources out."""
        return any(flag.name in ("target", "target-file", "exclude", "exclude-file") for flag in self.flags)

    @property
    def replaces_modules(self) -> bool:
        if self.subcommand == "init":
            return self.enabled("upgrade")
        return self.subcommand == "get" and self.enabled("update")


class _GlobalOptions(NamedTuple):
    chdir: str
    chdir_indexes: tuple[int, ...]
    end: int  # the index of the subcommand


def read_invocation(args: Sequence[str], world: World, start: str | None = None) -> Invocation:
    options = _read_global_options(args)
    directory = start or world.cwd
    if options.chdir:
        directory = os.path.join(directory, options.chdir)
    directory = world.enter(directory) or os.path.abspath(directory)

    names = _subcommand_names(args[options.end :])
    subcommand = " ".join(names)
    typed = [Word(text, "", index, index + 1) for index, text in enumerate(args)]
    own_variable = "TF_CLI_ARGS_" + re.sub("[- ]", "_", subcommand)
    words = _env_words(own_variable, world) + _env_words("TF_CLI_ARGS", world) + typed[options.end + len(names) :]

    everything = {*args, *(word.text for word in words)}
    if everything & {"-v", "-version", "--version"}:
        return Invocation(tuple(args), directory, "version", (), ())
    if everything & {"-h", "-help", "--help"} or world.env("COMP_LINE"):
        return Invocation(tuple(args), directory, "", (), ())
    flags, operands = _split(words, VALUE_FLAGS.difference(_SWITCHES.get(subcommand, ())))
    return Invocation(tuple(args), directory, subcommand, flags, operands)


def _read_global_options(args: Sequence[str]) -> _GlobalOptions:
    """A release that takes only `-chdir=D` refuses the other spellings, so reading them misleads none."""
    chdir = ""
    chdir_indexes = []
    index = 0
    while index < len(args) and args[index].startswith("-"):
        name, equals, value = args[index].partition("=")
        if name in ("-chdir", "--chdir"):
            chdir_indexes.append(index)
            chdir = value
            if not equals and index + 1 < len(args):
                index += 1
                chdir_indexes.append(index)
                chdir = args[index]
        index += 1
    return _GlobalOptions(chdir, tuple(chdir_indexes), index)


def _subcommand_names(args: Sequence[str]) -> Sequence[str]:
    match args:
        case [group, member, *_] if group in _GROUPS and not member.startswith("-"):
            return group, member
    return args[:1]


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
    words = []
    for match in _ENV_WORD.finditer(value):
        text = _ENV_PIECE.sub(_unquote, match.group())
        words.append(Word(text, variable, match.start(), match.end()))
    return words


def _unquote(piece: re.Match[str]) -> str:
    escaped, single_quoted, double_quoted = piece.groups("")
    return escaped or single_quoted or re.sub(r"\\(.)", r"\1", double_quoted, flags=re.S)
