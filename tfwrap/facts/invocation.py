"""A command line, read as the binary will read it."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version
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
_ONCE_TOOK_A_FOLDER = ("init", "get", "validate", "plan", "apply", "destroy", "refresh", "graph", "console")
_HELP = ("-h", "-help", "--help")
_VERSION = ("-v", "-version", "--version")
# The binary takes these out wherever they stand, even between a flag and its value.
_OF_THE_VIEW = re.compile(
    r"-(no-color|compact-warnings|concise|consolidate-(warnings|errors)(=true|=false)?|deprecation=module:.*)"
)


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
    flags_start: int = 1  # the index in `args` before which the binary puts the words of a variable
    cut_short: tuple[tuple[str, str], ...] = ()  # each variable whose end the binary drops, and from what character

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
    def named_folders(self) -> list[str]:
        """What may name another folder of configuration: `-config`, or before 0.15 an operand."""
        operands = self.operands if self.subcommand in _ONCE_TOOK_A_FOLDER else ()
        return self.values("config") + [word.text for word in operands]

    @property
    def replaces_modules(self) -> bool:
        if self.subcommand == "init":
            return self.enabled("upgrade")
        return self.subcommand == "get" and self.enabled("update")


class _GlobalOptions(NamedTuple):
    chdir: str
    chdir_indexes: tuple[int, ...]


def read_invocation(
    args: Sequence[str], world: World, start: str | None = None, release: tuple[Tool, Version] | None = None
) -> Invocation:
    """Reads a command as `release` does, or without one, as the newest releases do."""
    options = _read_global_options(args)
    directory = start or world.cwd
    if options.chdir:
        directory = os.path.join(directory, options.chdir)
    directory = world.enter(directory) or os.path.abspath(directory)

    typed = [Word(text, "", at, at + 1) for at, text in enumerate(args) if at not in options.chdir_indexes]
    words, cut_short = _with_variables(typed, world, release)
    texts = [word.text for word in words]
    if any(text in _VERSION for text in texts):
        return Invocation(tuple(args), directory, "version", (), ())
    subcommand, end = _find_subcommand(texts)
    if not subcommand or any(text in _HELP for text in _before_separator(texts)) or world.env("COMP_LINE"):
        return Invocation(tuple(args), directory, "", (), ())
    flags, operands = _split(words[end:], VALUE_FLAGS.difference(_SWITCHES.get(subcommand, ())))
    flags_start = next((word.start for word in words[end:] if not word.variable), len(args))
    return Invocation(tuple(args), directory, subcommand, flags, operands, flags_start, cut_short)


def _read_global_options(args: Sequence[str]) -> _GlobalOptions:
    """Read the options before the subcommand, in any release's spelling: one that lacks it refuses it anyway."""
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
    return _GlobalOptions(chdir, tuple(chdir_indexes))


def _before_separator(texts: list[str]) -> list[str]:
    return texts[: texts.index("--")] if "--" in texts else texts


def _find_subcommand(texts: list[str]) -> tuple[str, int]:
    """The subcommand, and the index after it. Empty words before it are skipped, as flags are."""
    for index, text in enumerate(_before_separator(texts)):
        if not text or text.startswith("-"):
            continue
        if " " in text:
            break
        member = "".join(texts[index + 1 : index + 2])
        if text in _GROUPS and re.fullmatch(r"[a-z][a-z-]*", member):
            return f"{text} {member}", index + 2
        return text, index + 1
    return "", 0


def _with_variables(
    typed: list[Word], world: World, release: tuple[Tool, Version] | None
) -> tuple[list[Word], tuple[tuple[str, str], ...]]:
    """Puts in the words of TF_CLI_ARGS*, which may even supply the subcommand. Also gives `cut_short`.

    Each keeps its span, so that one word can be replaced and the rest left as typed.
    """
    subcommand, _ = _find_subcommand([word.text for word in typed])
    _, _, last_name = subcommand.rpartition(" ")
    words = list(typed)
    cut_short = []
    for variable in ("TF_CLI_ARGS", "TF_CLI_ARGS_" + re.sub("[- ]", "_", subcommand)):
        value = world.env(variable)
        if not value:
            continue
        from tfwrap.facts.shell_words import ShellDialect, dialect_of, split

        pieces, operator, dropped = split(value, dialect_of(*release) if release else ShellDialect.V1_0_12)
        after = next((index + 1 for index, word in enumerate(words) if word.text == last_name), 0)
        words[after:after] = [Word(text, variable, start, end) for text, start, end in pieces]
        if dropped.strip():
            cut_short.append((variable, operator))
    return words, tuple(cut_short)


def _split(words: list[Word], valued: frozenset[str]) -> tuple[tuple[Flag, ...], tuple[Word, ...]]:
    """Split words into flags and operands. As in Go's flag package, flags end at `--` or at the first operand."""
    of_the_view = [word for word in words if _OF_THE_VIEW.fullmatch(word.text)]
    words = of_the_view + [word for word in words if word not in of_the_view]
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
    return tuple(flags), tuple(words[index:])
